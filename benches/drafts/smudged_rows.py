"""Add up the numbers of readings of smudged nonogram rows that fit their blocks."""

from functools import cache

N = 1200


def make_row(seed: int) -> tuple[str, tuple[int, ...]]:
    clean = smudged = ""
    for _ in range(90):
        seed = seed * 48271 % 2147483647
        cell = "#" if seed % 5 < 2 else "."
        clean += cell
        smudged += "?" if seed % 7 < 5 else cell
    return smudged, tuple(len(block) for block in clean.split(".") if block)


@cache
def readings(row: str, blocks: tuple[int, ...]) -> int:
    if not blocks:
        return int("#" not in row)
    size = blocks[0]
    if len(row) <= size:
        return 0
    total = 0
    if row[0] != "#":
        total += readings(row[1:], blocks)
    if "." not in row[:size] and row[size] != "#":
        total += readings(row[size + 1 :], blocks[1:])
    return total


ROWS = [make_row(7919 * k) for k in range(1, N + 1)]
print(sum(readings(row + ".", blocks) for row, blocks in ROWS))
