"""Total ways to read smudged barcodes so that their bars have the listed widths."""

from __future__ import annotations

from functools import cache

N = 2000


def barcode(k: int) -> str:
    return "".join("???????.#?"[(k * 31 + i * i * 17 + k * i) % 1009 % 10] for i in range(70))


def label(k: int) -> tuple[int, ...]:
    return tuple((k * 7 + i * i * 5 + k // 3 * i) % 211 % 4 + 1 for i in range(13))


@cache
def readings(code: str, widths: tuple[int, ...]) -> int:
    if not widths:
        return int("#" not in code)
    w = widths[0]
    if len(code) < w:
        return 0
    total = 0
    if code[0] != "#":
        total += readings(code[1:], widths)
    if "." not in code[:w] and (len(code) == w or code[w] != "#"):
        total += readings(code[w + 1 :], widths[1:])
    return total


def solve(n: int) -> int:
    return sum(readings(barcode(k), label(k)) for k in range(n))


if __name__ == "__main__":
    print(solve(N))
