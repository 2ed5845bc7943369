"""Find the greatest flow across a field of random pipes, by shortest augmenting paths."""

from collections import deque

Cell = tuple[int, int]
Pipes = dict[Cell, dict[Cell, int]]
N = 48
SOURCE = (-1, -1)
SINK = (N, N)


def make_pipes() -> Pipes:
    room: Pipes = {(r, c): {} for r in range(N) for c in range(N)}
    room[SOURCE] = {(r, 0): 1000 for r in range(N)}
    room[SINK] = {}
    seed = 11
    for r in range(N):
        room[r, N - 1][SINK] = 1000
        for c in range(N):
            for other in [(r + 1, c), (r, c + 1)]:
                if other in room:
                    seed = seed * 48271 % 2147483647
                    room[r, c][other] = room[other][r, c] = seed % 100 + 1
    return room


def find_path(room: Pipes) -> list[tuple[Cell, Cell]]:
    before = {SOURCE: SOURCE}
    queue = deque([SOURCE])
    while queue and SINK not in before:
        cell = queue.popleft()
        for other, left in room[cell].items():
            if left > 0 and other not in before:
                before[other] = cell
                queue.append(other)
    path = []
    at = SINK
    while at in before and at != SOURCE:
        path.append((before[at], at))
        at = before[at]
    return path


def greatest_flow() -> int:
    room = make_pipes()
    total = 0
    while path := find_path(room):
        amount = min(room[a][b] for a, b in path)
        for a, b in path:
            room[a][b] -= amount
            room[b][a] = room[b].get(a, 0) + amount
        total += amount
    return total


print(greatest_flow())
