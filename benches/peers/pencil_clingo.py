"""pencil_clingo.py KIND BOARD: prints how many solutions clingo finds, up to two, and its CPU seconds."""

import sys
import time
from pathlib import Path

import clingo
from pencil_board import Board

GRID: str = """dir((0,1);(1,0);(0,-1);(-1,0)). to((R,C),(A,B),(R+A,C+B)) :- cell((R,C)), dir((A,B)), cell((R+A,C+B)).
adj(P,Q) :- to(P,_,Q)."""

started: float = time.process_time()
board: Board = Board(sys.argv[1], Path(sys.argv[2]))
facts: list[str] = [f"#const rows={board.rows}. #const cols={board.cols}. #const stars={board.stars}.", GRID]
for cell, word in board.words.items():
    facts.append(f'cell({cell}). region({cell},"{board.regions[cell]}"). box({cell},{board.boxes[cell]}).')
    facts.append(f"num({cell},{word})." if word.isdigit() else f"sign({cell},{word})." if word.isalpha() else f"blank({cell}).")
for line, (total, cells) in enumerate(board.lines):
    facts += [f"total({line},{total}).", *(f"at({line},{place},{cell})." for place, cell in enumerate(cells))]
control: clingo.Control = clingo.Control(["2", "--warn=none"])
control.add("base", [], "\n".join(facts) + (Path(__file__).parent / "clingo" / f"{sys.argv[1]}.lp").read_text())
control.ground([("base", [])])
with control.solve(yield_=True) as models:
    print(sum(1 for _ in models), time.process_time() - started)
