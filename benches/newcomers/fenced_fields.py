"""The first player's lead in dots and boxes where the boxes differ in worth."""

from __future__ import annotations

from functools import cache

N = 5


def solve(n: int) -> int:
    fields = [(k // 3, k % 3) for k in range(n)]
    sides = {(r, c): {("h", r, c), ("h", r + 1, c), ("v", r, c), ("v", r, c + 1)} for r, c in fields}
    worth = {(r, c): (r * 5 + c * 3) % 7 + 1 for r, c in fields}
    fences = {fence for field in fields for fence in sides[field]}

    @cache
    def lead(built: frozenset[tuple[str, int, int]]) -> int:
        options = []
        for fence in fences - built:
            after = built | {fence}
            earned = sum(worth[f] for f in fields if fence in sides[f] and sides[f] <= after)
            options.append(earned + lead(after) if earned else -lead(after))
        return max(options, default=0)

    return lead(frozenset())


if __name__ == "__main__":
    print(solve(N))
