"""Run an automaton of open ground, woods and yards, and multiply woods by yards."""

N = 80
MINUTES = 120


def make_land() -> list[str]:
    land = []
    seed = 5
    for _ in range(N):
        row = ""
        for _ in range(N):
            seed = seed * 48271 % 2147483647
            row += "...|#"[seed % 5]
        land.append(row)
    return land


def change(land: list[str], row: int, col: int) -> str:
    near = [
        land[r][c]
        for r in range(row - 1, row + 2)
        for c in range(col - 1, col + 2)
        if 0 <= r < N and 0 <= c < N and (r, c) != (row, col)
    ]
    if land[row][col] == ".":
        return "|" if near.count("|") >= 3 else "."
    if land[row][col] == "|":
        return "#" if near.count("#") >= 3 else "|"
    return "#" if "#" in near and "|" in near else "."


def worth() -> int:
    land = make_land()
    for _ in range(MINUTES):
        land = ["".join(change(land, row, col) for col in range(N)) for row in range(N)]
    return "".join(land).count("|") * "".join(land).count("#")


print(worth())
