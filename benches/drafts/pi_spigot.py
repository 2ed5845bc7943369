"""Add up the first decimal digits of pi, found by a spigot."""

N = 5000


def pi_digits() -> list[int]:
    found: list[int] = []
    q, r, t, k = 1, 0, 1, 1
    while len(found) < N:
        digit = (3 * q + r) // t
        if digit == (4 * q + r) // t:
            found.append(digit)
            q, r = 10 * q, 10 * (r - digit * t)
        else:
            q, r, t = q * k, (2 * q + r) * (2 * k + 1), t * (2 * k + 1)
            k += 1
    return found


print(sum(pi_digits()))
