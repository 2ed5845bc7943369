"""Best total for popping runs of beads, where a run of k earns k * k."""

from __future__ import annotations

from functools import cache

N = 150


def solve(n: int) -> int:
    beads = "".join("RGBY"[(k * k * 7 + k * 3) % 101 % 4] for k in range(n))

    @cache
    def best(lo: int, hi: int, extra: int) -> int:
        if lo >= hi:
            return 0
        result = (extra + 1) * (extra + 1) + best(lo + 1, hi, 0)
        for mid in range(lo + 1, hi):
            if beads[mid] == beads[lo]:
                result = max(result, best(lo + 1, mid, 0) + best(mid, hi, extra + 1))
        return result

    return best(0, n, 0)


if __name__ == "__main__":
    print(solve(N))
