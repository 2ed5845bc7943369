"""Least toll for a trolley that must roll 3 to 7 blocks between turns."""

from __future__ import annotations

import heapq

N = 120
DELTA = {"N": (-1, 0), "E": (0, 1), "S": (1, 0), "W": (0, -1)}
OPPOSITE = {"N": "S", "E": "W", "S": "N", "W": "E"}


def solve(n: int) -> int:
    toll = [[(r * r * 7 + c * c * 3 + r * c * 11 + r) % 97 % 9 + 1 for c in range(n)] for r in range(n)]
    best = {(0, 0, "E", 0): 0}
    heap = [(0, (0, 0, "E", 0))]
    while heap:
        cost, state = heapq.heappop(heap)
        if cost > best[state]:
            continue
        r, c, heading, straight = state
        if (r, c) == (n - 1, n - 1) and straight >= 3:
            return cost
        for h, (dr, dc) in DELTA.items():
            if h == OPPOSITE[heading] or (straight >= 7 if h == heading else straight < 3):
                continue
            y, x = r + dr, c + dc
            if 0 <= y < n and 0 <= x < n:
                after = (y, x, h, straight + 1 if h == heading else 1)
                total = cost + toll[y][x]
                if after not in best or total < best[after]:
                    best[after] = total
                    heapq.heappush(heap, (total, after))
    raise ValueError("no route")


if __name__ == "__main__":
    print(solve(N))
