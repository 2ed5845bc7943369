"""Find the first player's lead when two players take turns to burst balloons in a row."""

from functools import cache

N = 19
NUMBERS = tuple(pow(48271, k, 2147483647) % 50 + 1 for k in range(1, N + 1))


@cache
def lead(row: tuple[int, ...]) -> int:
    leads = []
    for at in range(len(row)):
        left = row[at - 1] if at > 0 else 1
        right = row[at + 1] if at + 1 < len(row) else 1
        leads.append(left * row[at] * right - lead(row[:at] + row[at + 1 :]))
    return max(leads, default=0)


print(lead(NUMBERS))
