"""Chance, in billionths, that the last of four stacking snails leads after n random turns."""

from __future__ import annotations

from collections import defaultdict

N = 7
SNAILS = ["red", "green", "blue", "white"]
Track = tuple[tuple[int, tuple[str, ...]], ...]


def moved(track: Track, snail: str, hop: int) -> Track:
    piles = dict(track)
    square = next(s for s, pile in track if snail in pile)
    pile = piles.pop(square)
    height = pile.index(snail)
    if height > 0:
        piles[square] = pile[:height]
    piles[square + hop] = piles.get(square + hop, ()) + pile[height:]
    return tuple(sorted(piles.items()))


def solve(n: int) -> int:
    chances: dict[Track, float] = {tuple((k, (snail,)) for k, snail in enumerate(SNAILS)): 1.0}
    for _ in range(n):
        after: dict[Track, float] = defaultdict(float)
        for track, chance in chances.items():
            for snail in SNAILS:
                for hop in (1, 2, 3):
                    after[moved(track, snail, hop)] += chance / 12
        chances = after
    return round(sum(chance for track, chance in chances.items() if track[-1][1][-1] == "red") * 1e9)


if __name__ == "__main__":
    print(solve(N))
