"""Count the ways to complete a sudoku with most of its digits rubbed out."""

KEPT_PERCENT = 25


def make_board() -> list[list[int]]:
    board = [[0] * 9 for _ in range(9)]
    seed = 6
    for r in range(9):
        for c in range(9):
            seed = seed * 48271 % 2147483647
            if seed % 100 < KEPT_PERCENT:
                board[r][c] = (3 * r + r // 3 + c) % 9 + 1
    return board


def options(board: list[list[int]], r: int, c: int) -> set[int]:
    column = {board[i][c] for i in range(9)}
    box = {board[r // 3 * 3 + i][c // 3 * 3 + j] for i in range(3) for j in range(3)}
    return set(range(1, 10)) - set(board[r]) - column - box


def fillings(board: list[list[int]]) -> int:
    blanks = [
        (len(options(board, r, c)), r, c)
        for r in range(9)
        for c in range(9)
        if board[r][c] == 0
    ]
    if not blanks:
        return 1
    _, r, c = min(blanks)
    total = 0
    for digit in options(board, r, c):
        board[r][c] = digit
        total += fillings(board)
    board[r][c] = 0
    return total


print(fillings(make_board()))
