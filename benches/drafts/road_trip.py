"""Add up the shortest distances from town 0 over random one-way roads."""

import heapq

N = 150_000


def make_roads() -> list[list[tuple[int, int]]]:
    roads: list[list[tuple[int, int]]] = [[] for _ in range(N)]
    seed = 1
    for town in range(N):
        for _ in range(5):
            seed = seed * 48271 % 2147483647
            to = seed % N
            seed = seed * 48271 % 2147483647
            roads[town].append((to, seed % 1000 + 1))
    return roads


def distances(roads: list[list[tuple[int, int]]]) -> dict[int, int]:
    best = {0: 0}
    heap = [(0, 0)]
    while heap:
        distance, town = heapq.heappop(heap)
        if distance > best[town]:
            continue
        for to, length in roads[town]:
            if to not in best or distance + length < best[to]:
                best[to] = distance + length
                heapq.heappush(heap, (distance + length, to))
    return best


print(sum(distances(make_roads()).values()))
