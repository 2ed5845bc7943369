"""Most cheer from seating guests at tables of three, by a bitmask DP."""

from __future__ import annotations

from functools import cache
from itertools import combinations

N = 21


def solve(n: int) -> int:
    liking = [[((a + 1) * (b + 1) * 37 + (a + b) * 11) % 53 for b in range(n)] for a in range(n)]

    @cache
    def cheer(seated: int) -> int:
        free = [g for g in range(n) if not seated & (1 << g)]
        if not free:
            return 0
        a = free[0]
        best = 0
        for b, c in combinations(free[1:], 2):
            pairs = [liking[a][b], liking[a][c], liking[b][c]]
            best = max(best, sum(pairs) + min(pairs) + cheer(seated | 1 << a | 1 << b | 1 << c))
        return best

    return cheer(0)


if __name__ == "__main__":
    print(solve(N))
