"""Find the least toll for a cart that must go 4 to 10 cells between turns."""

import heapq

N = 260
DIRECTIONS = {"north": (-1, 0), "south": (1, 0), "west": (0, -1), "east": (0, 1)}
TURNS = {
    "start": ["south", "east"],
    "north": ["west", "east"],
    "south": ["west", "east"],
    "west": ["north", "south"],
    "east": ["north", "south"],
}


def make_tolls() -> list[list[int]]:
    rows = [[0] * N for _ in range(N)]
    seed = 12
    for r in range(N):
        for c in range(N):
            seed = seed * 48271 % 2147483647
            rows[r][c] = seed % 9 + 1
    return rows


def least_toll(tolls: list[list[int]]) -> int:
    best = {(0, 0, "start"): 0}
    heap = [(0, 0, 0, "start")]
    while heap:
        paid, row, col, heading = heapq.heappop(heap)
        if row == col == N - 1:
            return paid
        if paid > best[row, col, heading]:
            continue
        for way in TURNS[heading]:
            down, across = DIRECTIONS[way]
            for cells in range(4, 11):
                r, c = row + cells * down, col + cells * across
                if not (0 <= r < N and 0 <= c < N):
                    break
                total = paid + sum(
                    tolls[row + k * down][col + k * across] for k in range(1, cells + 1)
                )
                if (r, c, way) not in best or total < best[r, c, way]:
                    best[r, c, way] = total
                    heapq.heappush(heap, (total, r, c, way))
    raise ValueError("the far corner is out of reach")


print(least_toll(make_tolls()))
