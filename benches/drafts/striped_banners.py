"""Add up the numbers of ways to sew random striped banners from a stock of patches."""

from functools import cache

N = 1200


def stripes(seed: int, length: int) -> str:
    text = ""
    for _ in range(length):
        seed = seed * 48271 % 2147483647
        text += "rgbwy"[seed % 5]
    return text


PATCHES = {stripes(7919 * k, 1 + k % 7) for k in range(1, 401)}


@cache
def ways(banner: str) -> int:
    if not banner:
        return 1
    return sum(ways(banner[len(p) :]) for p in PATCHES if banner.startswith(p))


print(sum(ways(stripes(104729 * k, 60)) for k in range(1, N + 1)))
