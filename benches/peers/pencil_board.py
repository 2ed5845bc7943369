"""Reads a board as the puzzlekit dataset lays it out: a line of sizes, and then a word for each cell."""

from math import isqrt
from pathlib import Path

Cell = tuple[int, int]
WAYS: list[Cell] = [(0, 1), (1, 0), (0, -1), (-1, 0)]


class Board:
    def __init__(self, kind: str, path: Path) -> None:
        sizes, *lines = [line.split() for line in path.read_text().splitlines() if line.strip()]
        self.rows: int = int(sizes[0])
        self.cols: int = int(sizes[1])
        self.stars: int = int(sizes[-1])
        self.cells: list[Cell] = [(r, c) for r in range(self.rows) for c in range(self.cols)]
        sides, lines = (lines[:4], lines[4:]) if kind == "skyscrapers" else ([], lines)
        self.words: dict[Cell, str] = {(r, c): lines[r][c] for r, c in self.cells}
        self.numbers: dict[Cell, int] = {cell: int(word) for cell, word in self.words.items() if word.isdigit()}
        self.regions: dict[Cell, str] = {(r, c): lines[r - self.rows][c] for r, c in self.cells}
        high = isqrt(self.rows)
        self.boxes: dict[Cell, Cell] = {(r, c): (r // high, c // (self.rows // high)) for r, c in self.cells}
        # A Skyscrapers or Kakuro clue, with the cells that it is about.
        self.lines: list[tuple[int, list[Cell]]] = []
        for side, words in enumerate(sides):
            for k, word in enumerate(words):
                start, way = [((-1, k), (1, 0)), ((self.rows, k), (-1, 0)), ((k, -1), (0, 1)), ((k, self.cols), (0, -1))][side]
                self.lines += [(int(word), self.ray(start, way, set(self.cells)))] if word.isdigit() else []
        for cell, word in self.words.items():
            for total, way in zip(word.split(","), [(1, 0), (0, 1)], strict=True) if "," in word else []:
                self.lines += [(int(total), self.ray(cell, way, set(self.numbers)))] if total else []

    def ray(self, start: Cell, way: Cell, within: set[Cell]) -> list[Cell]:
        cell = (start[0] + way[0], start[1] + way[1])
        return [cell, *self.ray(cell, way, within)] if cell in within else []

    def neighbours(self, cell: Cell) -> list[Cell]:
        return [near for r, c in WAYS if (near := (cell[0] + r, cell[1] + c)) in self.words]
