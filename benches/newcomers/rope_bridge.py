"""Least time for hikers with one lamp to cross a bridge that bears three people and 200 kg."""

from __future__ import annotations

import heapq
from itertools import combinations

N = 12
NAMES = ["Ann", "Bob", "Cleo", "Dan", "Eve", "Finn", "Gus", "Hana", "Ivo", "Jo", "Kai", "Lea", "Max", "Nia", "Oz", "Pia"]


def solve(n: int) -> int:
    minutes = {name: k * k * 7 % 23 + k + 1 for k, name in enumerate(NAMES[:n])}
    kg = {name: 50 + k * 17 % 45 for k, name in enumerate(NAMES[:n])}
    everyone = frozenset(NAMES[:n])
    best = {(everyone, True): 0}
    heap = [(0, everyone, True)]
    while heap:
        time, waiting, lamp_here = heapq.heappop(heap)
        if not waiting:
            return time
        if time > best[waiting, lamp_here]:
            continue
        side = waiting if lamp_here else everyone - waiting
        for size in (1, 2, 3):
            for party in combinations(side, size):
                if sum(kg[p] for p in party) <= 200:
                    after = (waiting.difference(party) if lamp_here else waiting.union(party), not lamp_here)
                    total = time + max(minutes[p] for p in party)
                    if after not in best or total < best[after]:
                        best[after] = total
                        heapq.heappush(heap, (total, *after))
    raise ValueError("no solution")


if __name__ == "__main__":
    print(solve(N))
