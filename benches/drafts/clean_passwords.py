"""Count the passwords with no banned word and no palindrome of five letters."""

from collections import defaultdict

N = 100
LETTERS = "abcdefg"
BANNED = ["bad", "cafe", "face", "egg", "badge", "deaf", "faded", "cab"]


def passwords() -> int:
    ways = {"": 1}
    for _ in range(N):
        after: dict[str, int] = defaultdict(int)
        for recent, count in ways.items():
            for letter in LETTERS:
                text = recent + letter
                if any(text.endswith(word) for word in BANNED):
                    continue
                if len(text) < 5 or text != text[::-1]:
                    after[text[-4:]] += count
        ways = after
    return sum(ways.values())


print(passwords() % 1_000_000_007)
