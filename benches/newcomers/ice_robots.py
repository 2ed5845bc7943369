"""Fewest slides of four robots on ice that bring the first to rest at the centre."""

from __future__ import annotations

from collections import deque

N = 8


def solve(n: int) -> int:
    ice = {(r, c) for r in range(n) for c in range(n) if (r * r * 5 + c * c * 3 + r * c) % 41 != 7}
    start: tuple[tuple[int, int], ...] = ((0, 0), (0, n - 1), (n - 1, 0), (n - 1, n - 1))
    seen = {start}
    queue = deque([(start, 0)])
    while queue:
        robots, slides = queue.popleft()
        if robots[0] == (n // 2, n // 2):
            return slides
        for k in range(4):
            for dr, dc in [(0, 1), (1, 0), (0, -1), (-1, 0)]:
                r, c = robots[k]
                while (r + dr, c + dc) in ice and (r + dr, c + dc) not in robots:
                    r, c = r + dr, c + dc
                after = (*robots[:k], (r, c), *robots[k + 1 :])
                if after not in seen:
                    seen.add(after)
                    queue.append((after, slides + 1))
    raise ValueError("no solution")


if __name__ == "__main__":
    print(solve(N))
