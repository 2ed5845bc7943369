"""Count the living cubes after some rounds of Life in three unbounded dimensions."""

from collections import Counter
from itertools import product

Cube = tuple[int, int, int]
ROUNDS = 28
OFFSETS = [d for d in product((-1, 0, 1), repeat=3) if d != (0, 0, 0)]


def patch() -> set[Cube]:
    alive = set()
    seed = 4
    for x in range(20):
        for y in range(20):
            seed = seed * 48271 % 2147483647
            if seed % 5 < 2:
                alive.add((x, y, 0))
    return alive


def advance(alive: set[Cube]) -> set[Cube]:
    near = Counter(
        (x + dx, y + dy, z + dz) for x, y, z in alive for dx, dy, dz in OFFSETS
    )
    return {cube for cube, k in near.items() if k == 3 or (k == 2 and cube in alive)}


def population() -> int:
    alive = patch()
    for _ in range(ROUNDS):
        alive = advance(alive)
    return len(alive)


print(population())
