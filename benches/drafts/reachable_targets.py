"""Add up the positive integers made by putting operators and brackets into a list."""

from fractions import Fraction
from functools import cache

N = 8


@cache
def results(numbers: tuple[int, ...]) -> set[Fraction]:
    if len(numbers) == 1:
        return {Fraction(numbers[0])}
    made = set()
    for cut in range(1, len(numbers)):
        for a in results(numbers[:cut]):
            for b in results(numbers[cut:]):
                made |= {a + b, a - b, a * b}
                if b != 0:
                    made.add(a / b)
    return made


TARGETS = results(tuple(range(2, N + 2)))
print(sum(int(x) for x in TARGETS if x > 0 and x.denominator == 1))
