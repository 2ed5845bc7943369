"""A problem, and the questions that can be put to it."""

import difflib
import numbers
import operator
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, SupportsIndex, TypeVar, overload

from . import _native
from ._errors import Error, InputError
from ._reporting import Display, Reporter
from ._values import Picture, Record, value_of

T = TypeVar("T")

MOST_THREADS = 1024
SIZE = re.compile(r"(\d+(?:\.\d+)?)\s*(?:([kmgt])(i?))?b?")


@dataclass(frozen=True)
class Options:
    """Those of one call, as the native code reads them."""

    time: float | None
    threads: int | None
    memory: int | None
    reporter: Reporter


def _bytes_in(size: float | str) -> int:
    if isinstance(size, str) and (written := SIZE.fullmatch(size.strip().lower())):
        size = float(written[1]) * (1024 if written[3] else 1000) ** " kmgt".index(written[2] or " ")
    if isinstance(size, str) or not 1e6 <= size < 2**63:
        raise InputError('`memory` takes a megabyte or more, as a number of bytes or as in "500M" or "4G"')
    return int(size)


@dataclass(frozen=True)
class Limits:
    time: float | None = None
    threads: int | None = None
    memory: int | str | None = None
    progress: Display = True

    def call(self, work: Callable[[Options], T]) -> T:
        if self.time is not None and not (isinstance(self.time, numbers.Real) and float(self.time) > 0):
            raise InputError("`time` takes a number of seconds above zero")
        if self.threads is not None and self.threads not in range(1, MOST_THREADS + 1):
            raise InputError(f"`threads` takes a number from 1 to {MOST_THREADS}")
        reporter = Reporter(self.progress)
        memory = None if self.memory is None else _bytes_in(self.memory)
        try:
            return work(Options(self.time, self.threads, memory, reporter))
        finally:
            reporter.finish(caller=3)


class Problem:
    """A checked problem. It keeps its tables and its compiled code from one question to the next.

    Each question takes these keywords:

    - `time`: seconds. By default there is no limit.
    - `threads`: by default, all cores.
    - `memory`: bytes, or a size such as "4G". What the rest of the program holds is not counted.
    - `progress`: `False` shows none, and a function is given a `Progress` a few times a second.
    """

    __module__ = "trellis"

    def __init__(self, session: _native.Session, name: str) -> None:
        """Use `load`, `parse` or `example`."""
        self._session = session
        self._name = name
        self._changes = 0

    def __repr__(self) -> str:
        return f"<trellis.Problem {self._name}: parameters {self.parameters}, asks {self.asks}>"

    @property
    def asks(self) -> list[str]:
        """The names of the file's asks, in order."""
        return self._session.asks

    @property
    def parameters(self) -> list[str]:
        """The names of its parameters, in order."""
        return self._session.parameters

    def set(self, /, **parameters: object) -> "Problem":
        """Sets parameters, and gives this same problem.

        A string is read by the parameter's type, as on the command line, and so is the file that a `Path` names.
        """
        for name, value in parameters.items():
            self._changes += 1
            self._set(name, value)
        return self

    def _set(self, name: str, value: object) -> None:
        if isinstance(value, os.PathLike):
            path = Path(value)
            try:
                contents = path.read_bytes()
            except OSError as error:
                raise InputError(f"can't read {path}: {error.strerror}") from error
            Limits().call(lambda options: self._session.set_from_file(name, str(path), contents, options))
        else:
            Limits().call(lambda options: self._session.set(name, value, options))

    def ask(
        self,
        name: str,
        *,
        time: float | None = None,
        threads: int | None = None,
        memory: int | str | None = None,
        progress: Display = True,
    ) -> Any:
        """The value of an ask, a `let` or a parameter."""
        limits = Limits(time, threads, memory, progress)
        answer = limits.call(lambda options: self._session.ask(name, options))
        return Runs(self, answer, limits, name=name) if answer.is_runs() else value_of(answer)

    def eval(
        self,
        expression: str,
        *,
        time: float | None = None,
        threads: int | None = None,
        memory: int | str | None = None,
        progress: Display = True,
    ) -> Any:
        """The value of an expression in the file's scope."""
        limits = Limits(time, threads, memory, progress)
        answer = limits.call(lambda options: self._session.eval(expression, options))
        return Runs(self, answer, limits, expression=expression) if answer.is_runs() else value_of(answer)

    def draw(
        self,
        expression: str,
        *,
        time: float | None = None,
        threads: int | None = None,
        memory: int | str | None = None,
        progress: Display = True,
    ) -> Picture:
        """Any value as a picture, such as a distribution as bars."""
        return Picture(Limits(time, threads, memory, progress).call(lambda it: self._session.eval(expression, it)))

    def explain(self) -> str:
        """Each model's key, and what runs natively."""
        return Limits().call(self._session.explain)


class Runs:
    """A sequence of runs, each made when it is read. It lasts until its problem's parameters change."""

    __module__ = "trellis"

    def __init__(
        self, problem: Problem, answer: _native.Answer, limits: Limits, name: str | None = None, expression: str = ""
    ) -> None:
        summary = answer.value()
        self.count: int | None = summary.get("count")
        """How many there are, which `len` can say only below 2**63. `None` if they have no end."""
        self._first: list[Record] = summary["first"]
        self._problem = problem
        self._changes = problem._changes
        self._limits = limits
        self._name = name
        self._expression = expression

    def __repr__(self) -> str:
        return f"<trellis.Runs: {'endless' if self.count is None else self.count}>"

    def __len__(self) -> int:
        if self.count is None:
            raise OverflowError("these runs have no end")
        return self.count

    def __bool__(self) -> bool:
        return self.count != 0

    def __iter__(self) -> Iterator[Record]:
        place = 0
        while place != self.count:
            yield self._at(place)
            place += 1

    @overload
    def __getitem__(self, index: SupportsIndex) -> Record: ...

    @overload
    def __getitem__(self, index: slice) -> list[Record]: ...

    def __getitem__(self, index: SupportsIndex | slice) -> Record | list[Record]:
        if isinstance(index, slice):
            return [self._at(place) for place in self._places(index.start or 0, index.stop)[index]]
        place = operator.index(index)
        return self._at(self._places(place, place + 1)[place])

    def _places(self, start: int, stop: int | None) -> range:
        if self.count is None and (stop is None or min(start, stop) < 0):
            raise IndexError("these runs have no end")
        return range((stop or 0) if self.count is None else self.count)

    def _at(self, place: int) -> Record:
        if place < len(self._first):
            return self._first[place]
        if self._changes != self._problem._changes:
            raise Error("these runs are of parameters that have since been set anew; ask for them again")
        session = self._problem._session
        name = self._name = self._name or self._limits.call(lambda options: session.define(self._expression, options))
        run: Record = self._limits.call(lambda options: session.run_at(name, place, options)).value()
        return run


def load(path: str | os.PathLike[str]) -> Problem:
    """Reads a problem file, and the files that it uses."""
    return Problem(Limits().call(lambda options: _native.Session.load(path, options)), os.fspath(path))


def parse(text: str, path: str | os.PathLike[str] = "text.problem") -> Problem:
    """Takes a problem from text. Messages call it `path`, and `use` looks beside that."""
    return Problem(Limits().call(lambda options: _native.Session.parse(path, text, options)), os.fspath(path))


def examples() -> list[str]:
    """The names of the bundled problems."""
    return [name for name, _ in _native.bundled()]


def example(name: str) -> Problem:
    """A bundled problem."""
    name = name.removesuffix(".problem")
    text = dict(_native.bundled()).get(name)
    if text is None:
        nearest = difflib.get_close_matches(name, examples(), n=1, cutoff=0)[0]
        raise InputError(f"there is no example `{name}`; the nearest is `{nearest}`, and `examples()` lists them all")
    # No file can be in this folder, so its `use` finds the bundled problems and not the caller's.
    return parse(text, f"<examples>/{name}.problem")
