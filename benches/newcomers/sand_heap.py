"""Count the topplings of a sandpile that begins with n grains on one cell."""

from __future__ import annotations

from collections import deque

N = 8000


def solve(n: int) -> int:
    sand = {(0, 0): n}
    unstable = deque([(0, 0)])
    total = 0
    while unstable:
        r, c = unstable.popleft()
        times = sand[r, c] // 4
        sand[r, c] %= 4
        total += times
        for cell in [(r, c + 1), (r + 1, c), (r, c - 1), (r - 1, c)]:
            before = sand.get(cell, 0)
            sand[cell] = before + times
            if before < 4 <= before + times:
                unstable.append(cell)
    return total


if __name__ == "__main__":
    print(solve(N))
