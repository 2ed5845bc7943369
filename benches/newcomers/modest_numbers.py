"""Count multiples of 13 up to 7 ** n with at most four different digits and a prime digit sum."""

from __future__ import annotations

from functools import cache

N = 8


def is_prime(k: int) -> bool:
    return k >= 2 and all(k % d for d in range(2, k))


def solve(n: int) -> int:
    limit = [int(d) for d in str(7**n)]

    @cache
    def ways(place: int, tight: bool, used: frozenset[int], total: int, rest: int) -> int:
        if len(used) > 4:
            return 0
        if place == len(limit):
            return int(rest == 0 and is_prime(total))
        top = limit[place] if tight else 9
        result = 0
        for d in range(top + 1):
            now_used = used if d == 0 and total == 0 else used | {d}
            result += ways(place + 1, tight and d == top, now_used, total + d, (rest * 10 + d) % 13)
        return result

    return ways(0, True, frozenset(), 0, 0)


if __name__ == "__main__":
    print(solve(N))
