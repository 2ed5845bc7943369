"""Copies, pickles, pools of workers, and threads that share a problem."""

import copy
import multiprocessing
import os
import pickle
import sys
import threading

import pytest

import trellis

ENDLESS = "param n = 3\nask square = n * n\nask endless = count(k * j % 7 == n for k in 0..10 ** 6 for j in 0..10 ** 6)"
WALKS = "param steps = 5\nmodel Walk { for _ in 0..steps { step { choose up in [false, true] } } }"

INHERITED = trellis.example("dominoes").set(rows=2)


def tilings_of_the_inherited(cols):
    return INHERITED.set(cols=cols).ask("total")


def tilings(problem, cols):
    return problem.set(cols=cols).ask("total")


def walks(steps):
    return trellis.parse(WALKS).set(steps=steps).eval("runs(Walk)")


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_a_pool_takes_problems_and_gives_back_their_values(method):
    INHERITED.ask("total")
    with multiprocessing.get_context(method).Pool(2) as pool:
        assert pool.map_async(tilings_of_the_inherited, [9, 10]).get(60) == [55, 89]
        assert pool.starmap_async(tilings, [(INHERITED, 9), (INHERITED, 10)]).get(60) == [55, 89]
        assert [move.chosen for move in pool.apply_async(walks, [4]).get(60)[12].moves] == [
            [("up", up)] for up in (True, True, False, False)
        ]
        with pytest.raises(trellis.InputError, match="wide"):
            pool.apply_async(tilings, [INHERITED, "wide"]).get(60)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.skipif(sys.platform == "win32", reason="there is no fork")
def test_a_child_forked_during_a_question_can_ask_its_own():
    problem = trellis.parse(ENDLESS)
    children = []

    def fork(_):
        child = os.fork()
        if child == 0:
            os._exit(problem.set(n=6).ask("square"))
        children.append(child)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        problem.ask("endless", time=120, progress=fork)
    assert os.waitstatus_to_exitcode(os.waitpid(children[0], 0)[1]) == 36


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda problem: pickle.loads(pickle.dumps(problem))])
def test_a_copy_has_parameters_of_its_own(duplicate):
    original = trellis.example("dominoes").set(rows=2, cols=10)
    other = duplicate(original)
    assert other.ask("total") == 89
    assert (other.set(cols=3).ask("total"), original.ask("total")) == (3, 89)


def test_a_pickle_holds_the_files_and_the_values_as_they_were(tmp_path):
    (tmp_path / "lib.problem").write_text("let scale = 10")
    (tmp_path / "main.problem").write_text(
        'use "lib.problem"\nparam xs = [0]\nparam ys = [0.5]\nask all = (scale * sum(xs), ys)'
    )
    (tmp_path / "xs.txt").write_text("1 2 3")
    floats = [0.1, 5e-324]
    problem = trellis.load(tmp_path / "main.problem").set(xs=tmp_path / "xs.txt", ys=floats)
    floats.clear()
    for file in tmp_path.iterdir():
        file.unlink()
    assert pickle.loads(pickle.dumps(problem)).ask("all") == (60, [0.1, 5e-324])
    picture = problem.draw("{1: 2, 3: 4}")
    for other in [pickle.loads(pickle.dumps(picture)), copy.deepcopy(picture)]:
        assert (other.svg, repr(other)) == (picture.svg, repr(picture))


def test_a_set_that_fails_changes_nothing(capsys):
    problem = trellis.parse("param a = 1\nparam b = 2\nask both = trace(10 * a + b)")
    assert problem.ask("both") == 12
    with pytest.raises(trellis.InputError):
        problem.set(a="one")
    assert problem.ask("both") == 12
    assert capsys.readouterr().err.count("= 12") == 1
    with pytest.raises(trellis.InputError):
        problem.set(a=3, b="two")
    assert problem.ask("both") == 12


def test_set_waits_for_no_question():
    problem = trellis.parse(ENDLESS)

    def change(_):
        other = threading.Thread(target=lambda: problem.set(n=4))
        other.start()
        other.join()
        assert problem.set(n=problem.ask("n") + 1).ask("square") == 25
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        problem.ask("endless", time=120, progress=change)
    assert problem.ask("square") == 25


def test_threads_that_set_different_parameters_lose_none():
    names = [f"p{k}" for k in range(8)]
    problem = trellis.parse("".join(f"param {name} = 0\n" for name in names))
    threads = [threading.Thread(target=problem.set, kwargs={name: 1}) for name in names]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert problem.eval(" + ".join(names)) == 8


def test_the_memory_limit_leaves_room_for_other_calls():
    problem, other = trellis.parse(ENDLESS), trellis.parse("let big = [k for k in 0..10_000_000]")
    heard = []

    def meanwhile(_):
        heard.append(other.eval("len(big)", memory="1G"))
        if len(heard) == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        problem.ask("endless", time=120, memory="50M", progress=meanwhile)
    assert heard == [10_000_000] * 3
    assert problem.eval("len([k for k in 0..1_000_000])", memory="50M") == 1_000_000
