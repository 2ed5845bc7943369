"""Add up the codes that Lempel-Ziv-Welch compression sends for a random text."""

N = 2_500_000
ALPHABET = "aeinst "


def make_text() -> str:
    letters = []
    seed = 10
    for _ in range(N):
        seed = seed * 48271 % 2147483647
        letters.append(ALPHABET[min(seed % 7, seed // 7 % 7)])
    return "".join(letters)


def compress(text: str) -> list[int]:
    book = {letter: code for code, letter in enumerate(ALPHABET)}
    codes = []
    phrase = ""
    for letter in text:
        if phrase + letter in book:
            phrase += letter
        else:
            codes.append(book[phrase])
            book[phrase + letter] = len(book)
            phrase = letter
    return [*codes, book[phrase]]


print(sum(compress(make_text())))
