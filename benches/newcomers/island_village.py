"""Most gold that a village can earn by building camps, quarries and markets."""

from __future__ import annotations

from functools import cache

N = 24
COSTS = {"nothing": (0, 0), "camp": (4, 0), "quarry": (5, 1), "market": (6, 7)}


@cache
def gold(days: int, wood: int, stone: int, camps: int, quarries: int, markets: int) -> int:
    if days == 0:
        return 0
    return markets + max(
        gold(
            days - 1,
            min(30, wood - w + camps),
            min(30, stone - s + quarries),
            camps + (what == "camp"),
            quarries + (what == "quarry"),
            markets + (what == "market"),
        )
        for what, (w, s) in COSTS.items()
        if wood >= w and stone >= s
    )


def solve(n: int) -> int:
    return gold(n, 0, 2, 1, 0, 0)


if __name__ == "__main__":
    print(solve(N))
