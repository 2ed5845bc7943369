"""Least expected damage, in millionths, that a knight takes while she fights four goblins."""

from __future__ import annotations

from functools import cache

N = 8
BITES = [2, 3, 5, 4]


@cache
def taken(health: tuple[int, ...], tired: bool) -> float:
    options = []
    for target, left in enumerate(health):
        if left > 0:
            total = 0.0
            for die in range(1, 7):
                damage = (die + 1) // 2 if tired else die
                after = (*health[:target], max(0, left - damage), *health[target + 1 :])
                total += sum(bite for bite, hp in zip(BITES, after) if hp > 0) + taken(after, die == 1)
            options.append(total / 6)
    return min(options, default=0.0)


def solve(n: int) -> int:
    return round(taken(tuple(n + 2 * k for k in range(4)), False) * 1e6)


if __name__ == "__main__":
    print(solve(N))
