"""Values on their way in and out."""

import copy
import itertools
import math
import pickle
from decimal import Decimal
from fractions import Fraction
from xml.etree import ElementTree

import numpy
import pandas
import polars
import pytest

import trellis

WALK = """
param steps = 70
model Walk {
  state at: -100..=100 = 0
  for _ in 0..steps { step { choose by in [-1, 1]; at += by } }
}
ask walks = runs(Walk)
"""


def through(kind, default, value):
    return trellis.parse(f"param x: {kind} = {default}").set(x=value).ask("x")


@pytest.mark.parametrize(
    ("kind", "default", "value"),
    [
        ("int", "0", 2**63),
        ("int", "0", -(7**9000)),
        ("bool", "false", True),
        ("ratio", "0", Fraction(-1, 3)),
        ("float", "0.0", 0.1),
        ("str", '""', 'a "b" {c} \N{SNOWMAN}\n'),
        ("[int]", "[]", []),
        ("[str]", "[]", ["0001", "a, b", ""]),
        ("(int, str)", '(0, "")', (1, "one")),
        ("{(int, int)}", "{}", {(1, 2), (0, 5)}),
        ("{{int}}", "{}", {frozenset({1}), frozenset()}),
        ("{str: [int]}", "{:}", {"a": [1], "b": []}),
        ("{[int]: int}", "{:}", {(1, 2): 3}),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_value_comes_back_as_it_went_in(kind, default, value):
    back = through(kind, default, value)
    assert back == value and type(back) is type(value)


def test_other_forms_are_taken_for_what_they_mean(tmp_path):
    assert through("[[int]]", "[]", numpy.arange(6).reshape(2, 3)) == [[0, 1, 2], [3, 4, 5]]
    assert through("[float]", "[]", numpy.array([0.5], dtype=numpy.float32)) == [0.5]
    assert through("int", "0", numpy.uint8(7)) == 7
    assert through("[int]", "[]", range(3)) == [0, 1, 2]
    assert through("[int]", "[]", ()) == []
    assert through("ratio", "0", Decimal("0.1")) == Fraction(1, 10)
    assert through("[int]", "[]", "1 2 3") == [1, 2, 3]
    table = tmp_path / "table.csv"
    table.write_text("1;2\r\n3;4\r\n", encoding="utf-16")
    assert through("[[int]]", "[]", table) == [[1, 2], [3, 4]]


def test_what_has_no_meaning_is_refused():
    endless = []
    endless.append(endless)
    for value in [None, object(), b"12", 1.5, math.nan, [1], endless]:
        with pytest.raises(trellis.InputError):
            through("int", "0", value)


def test_records_and_states_have_attributes_and_serve_as_keys():
    assert through("record(a = int, b = str)", 'record(a = 0, b = "")', {"b": "x", "a": 1}).a == 1
    endings = trellis.parse(WALK).set(steps=2).eval("endings(Walk)")
    assert {state.at: count for state, count in endings.items()} == {-2: 1, 0: 2, 2: 1}


def test_runs_are_made_as_they_are_read():
    problem = trellis.parse(WALK)
    for walks in [problem.ask("walks"), problem.eval("runs(Walk)")]:
        assert walks.count == 2**70
        # A run's rank is its steps as a binary number.
        assert walks[2**69 + 5].states[-1].at == 2 * 3 - 70
        assert walks[-1].states[-1].at == 70
        assert [run.states[-1].at for run in itertools.islice(walks, 14, 17)] == [-64, -62, -68]
        assert [run.states[-1].at for run in walks[14:17]] == [-64, -62, -68]
        with pytest.raises(IndexError):
            walks[2**70]
    problem.set(steps=4)
    with pytest.raises(trellis.Error, match="set anew"):
        walks[11]
    assert len(list(problem.ask("walks"))) == len(problem.ask("walks")) == 16


def test_runs_without_end_are_sliced_in_either_direction():
    model = "model M { state is_home: bool\nmove stay { score 1 }\nmove go { is_home = true; score 1 }\ngoal is_home }"
    ranked = trellis.parse(model).eval("minimize(M).ranked")
    # One run has each score from 1 on.
    scores = list(range(1, 100))
    assert ranked[30].score == scores[30]
    for part in [slice(2, 5), slice(0, 0), slice(5, 2), slice(5, 2, -1), slice(3, None, -1), slice(2, 5, -1)]:
        assert [run.score for run in ranked[part]] == scores[part]
    for part in [-1, slice(1, None), slice(-1, 2), slice(None, 3, -1), slice(3, -1, -1)]:
        with pytest.raises(IndexError, match="no end"):
            ranked[part]


def test_heat_maps_grids_and_strategies_draw_themselves():
    game = trellis.example("tic_tac_toe")
    heat = game.eval("[[1, 2], [3, 4]]")
    drawn = [heat, game.eval('["#.", ".#"]'), game.eval("strategy(TicTacToe, X)"), game.draw("{1: 2, 3: 4}")]
    drawn.append(trellis.example("masyu").ask("picture"))
    for value in drawn:
        assert ElementTree.fromstring(value._repr_svg_()).tag.endswith("svg")
    assert pickle.loads(pickle.dumps(heat)) == copy.deepcopy(heat) == [[1, 2], [3, 4]]
    heat[0][0] = 9
    assert heat._repr_svg_() is None


@pytest.mark.parametrize("make", [pandas.DataFrame, polars.DataFrame])
def test_a_data_frame_is_its_rows(make):
    problem = trellis.parse(
        "param column = [0]\nparam table = [[0]]\nparam pairs = [(0, 0.5)]\nparam tables = [[[0]]]\n"
        "param goods = [record(worth = 0, weight = 0)]"
    )
    two = make({"weight": [1, 2], "worth": [30, 40]})
    problem.set(column=make({"a": [5, 6, 7]}), table=two, goods=two, tables=[two])
    problem.set(pairs=make({"long": [2**60 + 1], "share": [0.25]}))
    assert problem.eval("(column, table, tables)") == ([5, 6, 7], [[1, 30], [2, 40]], [[[1, 30], [2, 40]]])
    assert problem.ask("goods") == [{"worth": 30, "weight": 1}, {"worth": 40, "weight": 2}]
    assert problem.ask("pairs") == [(2**60 + 1, 0.25)]
    with pytest.raises(trellis.InputError, match="expected `int`"):
        problem.set(column=two)


def test_runs_too_many_to_write_out_have_a_repr():
    runs = trellis.parse("model M { for _ in 0..4400 { step { choose d in 0..10 } } }").eval("runs(M)")
    assert (repr(runs), runs.count) == ("<trellis.Runs: about 10**4400>", 10**4400)
