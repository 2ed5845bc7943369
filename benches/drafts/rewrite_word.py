"""Find the fewest rewritings that turn one word into another, within a set length."""

from collections import deque

LONGEST = 12
RULES = [("a", "bc"), ("b", "ca"), ("cc", "a"), ("ab", "ba"), ("bcb", "c"), ("ca", "ac")]
TARGET = "c" + "b" * (LONGEST - 3) + "aa"


def fewest_moves() -> int:
    moves = {"a": 0}
    queue = deque(["a"])
    while queue:
        word = queue.popleft()
        if word == TARGET:
            return moves[word]
        for old, new in RULES:
            for at in range(len(word)):
                if word.startswith(old, at):
                    other = word[:at] + new + word[at + len(old) :]
                    if len(other) <= LONGEST and other not in moves:
                        moves[other] = moves[word] + 1
                        queue.append(other)
    raise ValueError("the target is out of reach")


print(fewest_moves())
