"""Add up the shortest word ladders from the first word of a random dictionary."""

from collections import deque

N = 80_000
LETTERS = "abcdefghij"


def make_words() -> list[str]:
    words = []
    seed = 3
    for _ in range(N):
        word = ""
        for _ in range(6):
            seed = seed * 48271 % 2147483647
            word += LETTERS[seed % len(LETTERS)]
        words.append(word)
    return words


def ladders(words: list[str]) -> int:
    known = set(words)
    rungs = {words[0]: 0}
    queue = deque([words[0]])
    while queue:
        word = queue.popleft()
        for i in range(len(word)):
            for letter in LETTERS:
                other = word[:i] + letter + word[i + 1 :]
                if other in known and other not in rungs:
                    rungs[other] = rungs[word] + 1
                    queue.append(other)
    return sum(rungs.values())


print(ladders(make_words()))
