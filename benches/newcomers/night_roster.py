"""Count fair night rosters for six nurses, two a night, with nobody on two nights running."""

from __future__ import annotations

from functools import cache
from itertools import combinations

N = 18


def solve(n: int) -> int:
    night_off = [k * 3 % 7 for k in range(6)]

    @cache
    def ways(night: int, worked: tuple[int, ...], last_night: tuple[int, ...]) -> int:
        if night == n:
            return 1
        total = 0
        for pair in combinations(range(6), 2):
            if all(k not in last_night and night_off[k] != night % 7 and worked[k] < n // 3 for k in pair):
                total += ways(night + 1, tuple(w + (k in pair) for k, w in enumerate(worked)), pair)
        return total

    return ways(0, (0,) * 6, ())


if __name__ == "__main__":
    print(solve(N))
