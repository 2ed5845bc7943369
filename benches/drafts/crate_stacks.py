"""Find the cheapest way for a crane to pile all the crates in order on one stack."""

import heapq
from itertools import chain, permutations

Stacks = tuple[tuple[int, ...], ...]
START: Stacks = ((2, 5, 1), (4, 7), (3,), (6,))
WANTED = tuple(sorted(chain(*START), reverse=True))


def cheapest() -> int:
    best = {START: 0}
    heap = [(0, START)]
    while heap:
        cost, stacks = heapq.heappop(heap)
        if stacks[0] == WANTED:
            return cost
        if cost > best[stacks]:
            continue
        for source, to in permutations(range(len(START)), 2):
            if not stacks[source]:
                continue
            crate = stacks[source][-1]
            moved = list(stacks)
            moved[source] = stacks[source][:-1]
            moved[to] += (crate,)
            after = tuple(moved)
            total = cost + crate * abs(source - to)
            if after not in best or total < best[after]:
                best[after] = total
                heapq.heappush(heap, (total, after))
    raise ValueError("the crates cannot be piled")


print(cheapest())
