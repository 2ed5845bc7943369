"""Solve random linear equations in fractions, and reduce the sum of the unknowns."""

from fractions import Fraction

N = 70


def make_equations() -> list[list[Fraction]]:
    rows = []
    seed = 8
    for _ in range(N):
        row = []
        for _ in range(N + 1):
            seed = seed * 48271 % 2147483647
            row.append(Fraction(seed % 199 - 99))
        rows.append(row)
    return rows


def unknowns(rows: list[list[Fraction]]) -> list[Fraction]:
    for col in range(N):
        pivot = min(r for r in range(col, N) if rows[r][col] != 0)
        rows[col], rows[pivot] = rows[pivot], rows[col]
        rows[col] = [x / rows[col][col] for x in rows[col]]
        for r in range(N):
            if r != col:
                rows[r] = [x - rows[r][col] * y for x, y in zip(rows[r], rows[col])]
    return [row[-1] for row in rows]


print(sum(unknowns(make_equations())).numerator % 1_000_000_007)
