"""Count the sequences of jumps that leave one peg on a board five wide."""

from __future__ import annotations

from functools import cache

N = 21


def solve(n: int) -> int:
    holes = frozenset((k // 5, k % 5) for k in range(n))

    @cache
    def ways(pegs: frozenset[tuple[int, int]]) -> int:
        if len(pegs) == 1:
            return 1
        total = 0
        for r, c in pegs:
            for dr, dc in [(0, 1), (1, 0), (0, -1), (-1, 0)]:
                over, to = (r + dr, c + dc), (r + 2 * dr, c + 2 * dc)
                if over in pegs and to in holes and to not in pegs:
                    total += ways(pegs - {(r, c), over} | {to})
        return total

    return ways(holes - {(0, 2)})


if __name__ == "__main__":
    print(solve(N))
