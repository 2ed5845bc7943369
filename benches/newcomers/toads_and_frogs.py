"""For which numbers of gaps do four toads, moving first, beat four frogs? One bit for each."""

from __future__ import annotations

from functools import cache

N = 8
RULES = {True: [("T.", ".T"), ("TF.", ".FT")], False: [(".F", "F."), (".TF", "FT.")]}


@cache
def wins(strip: str, toads: bool) -> bool:
    for at in range(len(strip)):
        for before, after in RULES[toads]:
            if strip.startswith(before, at) and not wins(strip[:at] + after + strip[at + len(before) :], not toads):
                return True
    return False


def solve(n: int) -> int:
    return sum(1 << g for g in range(1, n + 1) if wins("TTTT" + "." * g + "FFFF", True))


if __name__ == "__main__":
    print(solve(N))
