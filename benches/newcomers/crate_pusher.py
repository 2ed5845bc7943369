"""Fewest steps for a porter to push three crates to the far corner of a warehouse."""

from __future__ import annotations

from collections import deque

N = 7


def solve(n: int) -> int:
    floor = {(r, c) for r in range(6) for c in range(n) if (r * 3 + c * 5) % 13 != 12}
    targets = frozenset({(5, n - 1), (4, n - 1), (5, n - 2)})
    start = ((0, 0), frozenset({(1, 1), (2, 2), (3, 1)}))
    seen = {start}
    queue = deque([(start, 0)])
    while queue:
        ((r, c), crates), steps = queue.popleft()
        if crates == targets:
            return steps
        for dr, dc in [(0, 1), (1, 0), (0, -1), (-1, 0)]:
            porter = (r + dr, c + dc)
            if porter not in floor:
                continue
            moved = crates
            if porter in crates:
                beyond = (r + 2 * dr, c + 2 * dc)
                if beyond not in floor or beyond in crates:
                    continue
                moved = crates - {porter} | {beyond}
            if (porter, moved) not in seen:
                seen.add((porter, moved))
                queue.append(((porter, moved), steps + 1))
    raise ValueError("no solution")


if __name__ == "__main__":
    print(solve(N))
