"""Shorten a round trip of random points by reversing stretches, and give its length."""

from math import sqrt
from typing import NamedTuple

N = 500


class Point(NamedTuple):
    x: float
    y: float


def make_points() -> list[Point]:
    points = []
    seed = 9
    for _ in range(N):
        first = seed * 48271 % 2147483647
        seed = first * 48271 % 2147483647
        points.append(Point(first % 100_000 / 10, seed % 100_000 / 10))
    return points


def distance(a: Point, b: Point) -> float:
    return sqrt((a.x - b.x) ** 2 + (a.y - b.y) ** 2)


def tour_length() -> float:
    tour = make_points()
    improved = True
    while improved:
        improved = False
        for i in range(1, N - 1):
            for j in range(i + 1, N):
                a, b, c, d = tour[i - 1], tour[i], tour[j], tour[(j + 1) % N]
                before = distance(a, b) + distance(c, d)
                if distance(a, c) + distance(b, d) < before - 1e-6:
                    tour[i : j + 1] = reversed(tour[i : j + 1])
                    improved = True
    return sum(distance(tour[i], tour[(i + 1) % N]) for i in range(N))


print(round(tour_length()))
