"""Fewest shunts that sort a train, with two spare sidings of four wagons each."""

from __future__ import annotations

from collections import deque

N = 7


def solve(n: int) -> int:
    train = "".join(chr(ord("A") + (k * 11 + 3) % n) for k in range(n))
    target = "".join(sorted(train))
    room = [n, 4, 4]
    start: tuple[str, ...] = (train, "", "")
    moves = {start: 0}
    queue = deque([start])
    while queue:
        sidings = queue.popleft()
        if sidings[0] == target:
            return moves[sidings]
        for a in range(3):
            for b in range(3):
                for k in (1, 2):
                    if a != b and len(sidings[a]) >= k and len(sidings[b]) + k <= room[b]:
                        changed = list(sidings)
                        changed[b] += sidings[a][-k:]
                        changed[a] = sidings[a][:-k]
                        after = tuple(changed)
                        if after not in moves:
                            moves[after] = moves[sidings] + 1
                            queue.append(after)
    raise ValueError("no solution")


if __name__ == "__main__":
    print(solve(N))
