"""Best chance, in billionths, of shutting every tile with three dice and up to three tiles a throw."""

from __future__ import annotations

from collections import Counter
from functools import cache
from itertools import combinations, product

N = 13
THROWS = Counter(sum(dice) for dice in product(range(1, 7), repeat=3))


@cache
def chance(tiles: frozenset[int]) -> float:
    if not tiles:
        return 1.0
    total = 0.0
    for thrown, ways in THROWS.items():
        options = [chance(tiles - set(shut)) for k in (1, 2, 3) for shut in combinations(tiles, k) if sum(shut) == thrown]
        total += ways / 216 * max(options, default=0.0)
    return total


def solve(n: int) -> int:
    return round(chance(frozenset(range(1, n + 1))) * 1e9)


if __name__ == "__main__":
    print(solve(N))
