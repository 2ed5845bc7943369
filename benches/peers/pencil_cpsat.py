"""pencil_cpsat.py KIND BOARD: prints how many solutions CP-SAT finds on one thread, up to two, and its CPU seconds.

A loop is a circuit constraint. A connected set has no constraint of its own, so each member needs a neighbour nearer to a root.
"""

import sys
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from itertools import combinations, pairwise, product
from pathlib import Path
from typing import TypeVar

from ortools.sat.python.cp_model import OPTIMAL, CpModel, CpSolver, IntVar
from pencil_board import WAYS, Board, Cell

K = TypeVar("K")

started: float = time.process_time()
board: Board = Board(sys.argv[1], Path(sys.argv[2]))
model: CpModel = CpModel()
# The variables in which two solutions must differ.
shown: list[IntVar] = []


def unknowns(keys: Iterable[K], least: int = 0, most: int = 1) -> dict[K, IntVar]:
    made = {key: model.new_int_var(least, most, "") for key in keys}
    shown.extend(made.values())
    return made


def groups(names: Mapping[Cell, Hashable]) -> list[list[Cell]]:
    found: dict[Hashable, list[Cell]] = defaultdict(list)
    for cell, name in names.items():
        found[name].append(cell)
    return list(found.values())


def lines() -> list[list[Cell]]:
    return [line for axis in range(2) for line in groups({cell: cell[axis] for cell in board.cells})]


def squares() -> list[list[Cell]]:
    return [list(product([r, r + 1], [c, c + 1])) for r in range(board.rows - 1) for c in range(board.cols - 1)]


def connect(is_out: dict[Cell, IntVar], root: Cell | None = None, size: int = 0) -> None:
    depth = {cell: model.new_int_var(0, size or len(is_out), "") for cell in is_out}
    is_root = {cell: model.new_bool_var("") for cell in is_out if root in (None, cell)}
    model.add_exactly_one(is_root.values())
    for cell, out in is_out.items():
        parents = {near: model.new_bool_var("") for near in board.neighbours(cell) if near in is_out}
        for near, is_parent in parents.items():
            model.add(depth[near] < depth[cell]).only_enforce_if(is_parent)
            model.add_implication(is_parent, ~is_out[near])
        model.add_bool_or([out, *parents.values(), *([is_root[cell]] if cell in is_root else [])])
    # The root is the first member.
    is_first = model.new_constant(1)
    for cell in is_root if root is None else []:
        model.add_bool_or([~is_first, is_out[cell], is_root[cell]])
        earlier, is_first = is_first, model.new_bool_var("")
        model.add_min_equality(is_first, [earlier, is_out[cell]])


def loop(rows: int, cols: int, detours: list[tuple[Cell, Cell]]) -> Callable[[Cell, Cell], IntVar]:
    points = {point: number for number, point in enumerate(product(range(rows), range(cols)))}
    drawn = unknowns((a, b) for a in points for b in [(a[0], a[1] + 1), (a[0] + 1, a[1])] if b in points)
    arcs = [(number, number, model.new_bool_var("")) for number in points.values()]
    arcs += [(points[a], points[b], model.new_constant(1)) for a, b in detours]
    for (a, b), edge in drawn.items():
        arcs += [(points[a], points[b], model.new_bool_var("")), (points[b], points[a], model.new_bool_var(""))]
        model.add(arcs[-1][2] + arcs[-2][2] == edge)
    model.add_circuit(arcs)
    never = model.new_constant(0)
    return lambda a, b: drawn.get((min(a, b), max(a, b)), never)


def latin(more: list[list[Cell]]) -> dict[Cell, IntVar]:
    digit = unknowns(board.cells, 1, board.rows)
    for group in lines() + more:
        model.add_all_different(digit[cell] for cell in group)
    return digit


def shading() -> dict[Cell, IntVar]:
    shaded = unknowns(board.cells)
    for cell in board.cells:
        for near in board.neighbours(cell):
            model.add_at_most_one(shaded[cell], shaded[near])
    connect(shaded)
    return shaded


def sudoku() -> None:
    digit = latin(groups(board.boxes))
    for cell, number in board.numbers.items():
        model.add(digit[cell] == number)


def killer_sudoku() -> None:
    digit = latin(groups(board.boxes) + groups(board.regions))
    for cell, total in board.numbers.items():
        model.add(sum(digit[own] for own in board.cells if board.regions[own] == board.regions[cell]) == total)


def skyscrapers() -> None:
    height = latin([])
    for cell, number in board.numbers.items():
        model.add(height[cell] == number)
    steps = [(top, own, max(top, own)) for top in range(board.rows + 1) for own in range(1, board.rows + 1)]
    for total, cells in board.lines:
        arcs = [(seen * 99 + top, own, (seen + (own > top)) * 99 + new) for seen in range(total + 1) for top, own, new in steps]
        model.add_automaton([height[cell] for cell in cells], 0, [total * 99 + board.rows], arcs)


def kakuro() -> None:
    digit = unknowns(board.numbers, 1, 9)
    for total, cells in board.lines:
        model.add_all_different(digit[cell] for cell in cells)
        model.add(sum(digit[cell] for cell in cells) == total)


def star_battle() -> None:
    star = unknowns(board.cells)
    for group in lines() + groups(board.regions):
        model.add(sum(star[cell] for cell in group) == board.stars)
    for square in squares():
        model.add_at_most_one(star[cell] for cell in square)


def akari() -> None:
    floor = {cell for cell, word in board.words.items() if word == "-"}
    bulb = unknowns(sorted(floor))
    for cell in bulb:
        rays = [board.ray(cell, way, floor) for way in WAYS]
        model.add_bool_or(bulb[own] for own in [cell, *(own for ray in rays for own in ray)])
        for ahead, behind in zip(rays[:2], rays[2:], strict=True):
            model.add_at_most_one(bulb[own] for own in [cell, *ahead] if not behind)
    for cell, number in board.numbers.items():
        model.add(sum(bulb[near] for near in board.neighbours(cell) if near in floor) == number)


def shikaku() -> None:
    boxes = []
    for (r, c), area in board.numbers.items():
        for high, wide in [(high, area // high) for high in range(1, area + 1) if area % high == 0]:
            for top, left in product(range(r - high + 1, r + 1), range(c - wide + 1, c + 1)):
                box = frozenset(product(range(top, top + high), range(left, left + wide)))
                boxes += [box] if box <= board.words.keys() and len(box & board.numbers.keys()) == 1 else []
    taken = unknowns(boxes)
    for cell in board.cells:
        model.add_exactly_one(is_taken for box, is_taken in taken.items() if cell in box)


def hitori() -> None:
    shaded = shading()
    for a, b in (pair for line in lines() for pair in combinations(line, 2)):
        if board.words[a] == board.words[b]:
            model.add_bool_or(shaded[a], shaded[b])


def heyawake() -> None:
    shaded = shading()
    for cell, number in board.numbers.items():
        model.add(sum(shaded[own] for own in board.cells if board.regions[own] == board.regions[cell]) == number)
    for line in lines():
        borders = [k for k in range(1, len(line)) if board.regions[line[k]] != board.regions[line[k - 1]]]
        for first, second in pairwise(borders):
            model.add_bool_or(shaded[cell] for cell in line[first - 1 : second + 1])


def nurikabe() -> None:
    is_land = unknowns(board.cells)
    connect(is_land)
    owners: dict[Cell, list[IntVar]] = defaultdict(list)
    for (r, c), size in board.numbers.items():
        is_out = {(y, x): model.new_bool_var("") for y, x in board.cells if abs(y - r) + abs(x - c) < size}
        connect(is_out, (r, c), size)
        model.add(is_out[r, c] == 0)
        model.add(sum(is_out.values()) == len(is_out) - size)
        for cell, out in is_out.items():
            owners[cell].append(out)
            for near in board.neighbours(cell):
                model.add_bool_or([out, ~is_land[near], *([~is_out[near]] if near in is_out else [])])
    for cell in board.cells:
        model.add(sum(1 - out for out in owners[cell]) == is_land[cell])
    for square in squares():
        model.add_bool_or(is_land[cell] for cell in square)


def slitherlink() -> None:
    drawn = loop(board.rows + 1, board.cols + 1, [])
    for (r, c), number in board.numbers.items():
        model.add(sum(drawn(a, b) for a in [(r, c), (r + 1, c + 1)] for b in [(r, c + 1), (r + 1, c)]) == number)


def masyu() -> None:
    drawn = loop(board.rows, board.cols, [])
    for (r, c), word in board.words.items():
        near = [drawn((r, c), (r + y, c + x)) for y, x in WAYS]
        far = [drawn((r + y, c + x), (r + 2 * y, c + 2 * x)) for y, x in WAYS]
        for way in range(4) if word != "-" else []:
            if word in "w1":
                model.add(near[way] == near[way - 2])
                model.add(near[way] + near[way - 1] == 1)
                model.add_bool_or(~near[way], ~far[way], ~far[way - 2])
            else:
                model.add(near[way] + near[way - 2] == 1)
                model.add_implication(near[way], far[way])


def numberlink() -> None:
    pairs = groups(board.numbers)
    drawn = loop(board.rows, board.cols, [(pairs[k - 1][1], pairs[k][0]) for k in range(len(pairs))])
    owner = {cell: model.new_int_var(0, max(board.numbers.values()), "") for cell in board.cells}
    for cell, number in board.numbers.items():
        model.add(owner[cell] == number)
    for cell in board.cells:
        for near in board.neighbours(cell):
            model.add(owner[cell] == owner[near]).only_enforce_if(drawn(cell, near))


def solutions() -> int:
    solver = CpSolver()
    solver.parameters.num_workers = 1
    if solver.solve(model) != OPTIMAL:
        return 0
    differs = [model.new_bool_var("") for _ in shown]
    for variable, is_other in zip(shown, differs, strict=True):
        model.add(variable != solver.value(variable)).only_enforce_if(is_other)
    model.add_bool_or(differs)
    return 2 if solver.solve(model) == OPTIMAL else 1


globals()[sys.argv[1]]()
print(solutions(), time.process_time() - started)
