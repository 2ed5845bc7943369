"""Find the cost of the cheapest spanning forest among random cable offers."""

N = 150_000
M = 500_000


def step(seed: int) -> int:
    return seed * 48271 % 2147483647


def make_offers() -> list[tuple[int, int, int]]:
    offers = []
    seed = 2
    for _ in range(M):
        a = step(seed)
        b = step(a)
        seed = step(b)
        offers.append((seed % 100_000, a % N, b % N))
    return offers


def find(parent: list[int], site: int) -> int:
    return site if parent[site] == site else find(parent, parent[site])


def cheapest(offers: list[tuple[int, int, int]]) -> int:
    parent = list(range(N))
    size = [1] * N
    total = 0
    for price, a, b in sorted(offers):
        big, small = find(parent, a), find(parent, b)
        if big == small:
            continue
        if size[big] < size[small]:
            big, small = small, big
        parent[small] = big
        size[big] += size[small]
        total += price
    return total


print(cheapest(make_offers()))
