"""Signs left in a text after its commonest neighbouring pair is joined, two hundred times."""

from __future__ import annotations

from collections import Counter

N = 30000


def merged(signs: list[str]) -> list[str]:
    counts = Counter((signs[k], signs[k + 1]) for k in range(len(signs) - 1))
    pair = min(counts, key=lambda p: (-counts[p], p))
    result = []
    k = 0
    while k < len(signs):
        if k + 1 < len(signs) and (signs[k], signs[k + 1]) == pair:
            result.append(pair[0] + pair[1])
            k += 2
        else:
            result.append(signs[k])
            k += 1
    return result


def solve(n: int) -> int:
    signs = ["eeettaaoinshr"[(k * k * 31 + k * 7) % 100003 % 13] for k in range(n)]
    for _ in range(200):
        signs = merged(signs)
    return len(signs)


if __name__ == "__main__":
    print(solve(N))
