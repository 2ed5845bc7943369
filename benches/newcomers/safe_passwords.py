"""Count passwords with all three kinds of character, no banned word and no triple."""

from __future__ import annotations

from collections import defaultdict

N = 24
MOD = 1_000_000_007
KINDS = {"letter": "abcdes", "digit": "0123", "symbol": "!?"}
BANNED = ["abc", "123", "bad", "dead", "0000", "s3c", "!?!", "ace"]


def solve(n: int) -> int:
    counts: dict[tuple[str, frozenset[str]], int] = {("", frozenset()): 1}
    for _ in range(n):
        after: dict[tuple[str, frozenset[str]], int] = defaultdict(int)
        for (tail, used), ways in counts.items():
            for kind, chars in KINDS.items():
                for ch in chars:
                    text = tail + ch
                    if not any(text.endswith(word) for word in BANNED) and not text.endswith(ch * 3):
                        after[text[-3:], used | {kind}] += ways
        counts = after
    return sum(ways for (_, used), ways in counts.items() if len(used) == 3) % MOD


if __name__ == "__main__":
    print(solve(N))
