"""Errors, limits, threads and the command."""

import _thread
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import trellis

ENDLESS = """
model Plane {
  state at: (int, int)
  move go(by in [(0, 1), (1, 0), (0, -1), (-1, 0)]) { at = (at.0 + by.0, at.1 + by.1) }
}
ask everything = layers(Plane)
ask near = layers(Plane, up_to = 3)
"""


def test_the_bundled_problems_give_published_counts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("battleship.problem").write_text("this is not the bundled one")
    assert trellis.example("dominoes").set(rows=8, cols=8).ask("total") == 12988816
    assert trellis.example("battleship_players").parameters


def test_a_run_of_rules_has_its_unknowns_by_name():
    queens = trellis.example("queens").set(n=4)
    assert queens.ask("total") == 2
    assert queens.eval("runs(Queens)[0]")["last"] == {"col": [1, 3, 0, 2]}


def test_each_kind_of_error_has_its_class():
    with pytest.raises(trellis.ProblemError, match="`b` is not defined"):
        trellis.parse("ask a = b")
    with pytest.raises(trellis.InputError, match="can't read"):
        trellis.load("no such.problem")
    with pytest.raises(trellis.InputError, match="dominoes"):
        trellis.example("domino")
    problem = trellis.parse(ENDLESS)
    for keywords in [{"time": 0}, {"threads": -1}, {"memory": "lots"}, {"memory": 5}, {"progress": "yes"}]:
        with pytest.raises(trellis.InputError):
            problem.ask("near", **keywords)
    with pytest.raises(trellis.LimitError, match="time limit"):
        problem.ask("everything", time=0.1)
    with pytest.raises(trellis.LimitError, match="time limit"):
        problem.ask("everything", time=0.3, progress=None)
    assert problem.ask("near") == [1, 4, 8, 12]


def test_a_value_is_worked_out_once(capsys):
    problem = trellis.parse("let n = trace(6 * 7)\nask a = n\nask b = n + 1")
    assert (problem.ask("a"), problem.ask("b"), problem.eval("n + 2")) == (42, 43, 44)
    assert capsys.readouterr().err.count("= 42") == 1


def test_warnings_are_pythons():
    problem = trellis.parse("model M { state x: 0..2\nstep { x = 0 }\ngoal x == 1 }")
    with pytest.warns(trellis.ProblemWarning, match="no run") as caught:
        assert problem.eval("count(M)") == 0
    assert caught[0].filename == __file__


@pytest.fixture
def ctrl_c_interrupts():
    """A shell's background job starts with Ctrl-C ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_another_thread_runs_meanwhile_and_ctrl_c_leaves_the_problem_usable(ctrl_c_interrupts):
    problem = trellis.parse(ENDLESS)
    heard = []
    is_at_work = threading.Event()

    def hear(progress):
        heard.append(progress)
        if progress.model:
            is_at_work.set()

    threading.Thread(target=lambda: is_at_work.wait() and _thread.interrupt_main(), daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        problem.ask("everything", time=120, progress=hear)
    assert heard[-1].model == "Plane" and heard[-1].states > 0
    assert problem.ask("near") == [1, 4, 8, 12]


def test_the_memory_limit_counts_only_the_problems_own():
    held = b"x" * 300_000_000
    problem = trellis.parse(ENDLESS)
    assert problem.eval("sum(layers(Plane, up_to = 200))", memory="100M") == 2 * 200 * 201 + 1
    with pytest.raises(trellis.LimitError, match="memory limit of 30 MB"):
        problem.eval("len([x for x in 0..50_000_000])", memory="30M")
    assert problem.ask("near", memory="100M") == [1, 4, 8, 12]
    assert len(held) == 300_000_000


def test_the_command_comes_with_the_module(tmp_path):
    (tmp_path / "p.problem").write_text("ask a = 6 * 7\nask b = 1 // 0")
    command = Path(sys.executable).with_name("trellis")
    ended = subprocess.run([command, "run", "p.problem"], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (ended.stdout, ended.returncode) == ("a = 42\n", 1)
