"""A problem, and the questions that can be put to it."""

import difflib
import math
import numbers
import operator
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, SupportsIndex, TypeVar, overload

from . import _native
from ._errors import Error, InputError
from ._inputs import File, Input, readings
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
    progress: Display | None = True

    def call(self, work: Callable[[Options], T]) -> T:
        if self.time is not None and not (isinstance(self.time, numbers.Real) and float(self.time) > 0):
            raise InputError("`time` takes a number of seconds above zero")
        if self.threads is not None and self.threads not in range(1, MOST_THREADS + 1):
            raise InputError(f"`threads` takes a number from 1 to {MOST_THREADS}")
        if not (self.progress in (True, False, None) or callable(self.progress)):
            raise InputError("`progress` takes `True`, `False` or a function")
        reporter = Reporter(self.progress if callable(self.progress) else bool(self.progress))
        memory = None if self.memory is None else _bytes_in(self.memory)
        try:
            return work(Options(self.time, self.threads, memory, reporter))
        finally:
            reporter.finish(caller=3)


@dataclass(frozen=True)
class Version:
    """A problem with some parameters. It never changes, so a question and a `set` need not wait for each other."""

    session: _native.Session
    inputs: dict[str, Input]
    changes: int = 0


def _give(session: _native.Session, name: str, forms: list[Input]) -> Input:
    """Sets a parameter of a session that nobody else has, from the first form that suits it."""
    form = forms[0]
    try:
        if isinstance(form, File):
            Limits().call(lambda options: session.set_from_file(name, form.name, form.contents, options))
        else:
            Limits().call(lambda options: session.set(name, form, options))
    except InputError as error:
        if len(forms) == 1:
            raise
        try:
            return _give(session, name, forms[1:])
        except InputError:
            raise error from None
    return form


def _unpickle(name: str, texts: dict[str, str], inputs: dict[str, Input], changes: int) -> "Problem":
    session = Limits().call(lambda options: _native.Session.from_texts(name, texts, options))
    problem = Problem(session, name)
    for parameter, form in inputs.items():
        _give(session, parameter, [form])
    problem._version = Version(session, inputs, changes)
    return problem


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
        self._version = Version(session, {})
        self._name = name

    @property
    def _session(self) -> _native.Session:
        return self._version.session

    def __copy__(self) -> "Problem":
        other = Problem(self._session, self._name)
        other._version = self._version
        return other

    def __deepcopy__(self, _: object) -> "Problem":
        return self.__copy__()

    def __reduce__(self) -> tuple[Any, ...]:
        version = self._version
        return _unpickle, (self._name, version.session.texts(), version.inputs, version.changes)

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
        """Sets all of these parameters or none, and gives this same problem.

        A string is read by the parameter's type, as on the command line, and so is the file that a `Path` names.
        """
        forms = {name: readings(value) for name, value in parameters.items()}
        while forms:
            old = self._version
            session, inputs = old.session.successor(), {}
            try:
                for name, own in forms.items():
                    inputs[name] = _give(session, name, own)
            except InputError:
                if not inputs:
                    # It is as the old one was, and has what that had worked out.
                    self._replace(old, replace(old, session=session))
                raise
            if self._replace(old, Version(session, old.inputs | inputs, old.changes + 1)):
                break
        return self

    def _replace(self, old: Version, new: Version) -> bool:
        """Unless another thread has got there first."""
        if self._version is not old:
            return False
        self._version = new
        return True

    def _define(self, expression: str, limits: Limits, changes: int) -> str:
        """Gives an expression a name, by which it is worked out only once."""
        old = self._as_after(changes)
        session = old.session.successor()
        name = limits.call(lambda options: session.define(expression, options))
        return name if self._replace(old, replace(old, session=session)) else self._define(expression, limits, changes)

    def _as_after(self, changes: int) -> Version:
        version = self._version
        if version.changes != changes:
            raise Error("these runs are of parameters that have since been set anew; ask for them again")
        return version

    def ask(
        self,
        name: str,
        *,
        time: float | None = None,
        threads: int | None = None,
        memory: int | str | None = None,
        progress: Display | None = True,
    ) -> Any:
        """The value of an ask, a `let` or a parameter."""
        limits = Limits(time, threads, memory, progress)
        version = self._version
        answer = limits.call(lambda options: version.session.ask(name, options))
        return Runs(self, version, answer, limits, name=name) if answer.is_runs() else value_of(answer)

    def eval(
        self,
        expression: str,
        *,
        time: float | None = None,
        threads: int | None = None,
        memory: int | str | None = None,
        progress: Display | None = True,
    ) -> Any:
        """The value of an expression in the file's scope."""
        limits = Limits(time, threads, memory, progress)
        version = self._version
        answer = limits.call(lambda options: version.session.eval(expression, options))
        return Runs(self, version, answer, limits, expression=expression) if answer.is_runs() else value_of(answer)

    def draw(
        self,
        expression: str,
        *,
        time: float | None = None,
        threads: int | None = None,
        memory: int | str | None = None,
        progress: Display | None = True,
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
        self,
        problem: Problem,
        version: Version,
        answer: _native.Answer,
        limits: Limits,
        name: str | None = None,
        expression: str = "",
    ) -> None:
        summary = answer.value()
        self.count: int | None = summary.get("count")
        """How many there are, which `len` can say only below 2**63. `None` if they have no end."""
        self._first: list[Record] = summary["first"]
        self._problem = problem
        self._changes = version.changes
        self._limits = limits
        self._name = name
        self._expression = expression

    def __repr__(self) -> str:
        # Python refuses to write an integer of thousands of digits.
        if self.count is not None and self.count >= 10**100:
            return f"<trellis.Runs: about 10**{round(math.log10(self.count))}>"
        return f"<trellis.Runs: {'endless' if self.count is None else self.count}>"

    def __getstate__(self) -> dict[str, object]:
        """A function for progress, and the name that an expression was given, stay behind."""
        limits = replace(self._limits, progress=self._limits.progress is True)
        return self.__dict__ | {"_limits": limits, "_name": None if self._expression else self._name}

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
            is_backwards = index.step is not None and index.step < 0
            low, high = (index.stop, index.start) if is_backwards else (index.start, index.stop)
            return [self._at(place) for place in self._places(low or 0, high)[index]]
        place = operator.index(index)
        return self._at(self._places(place, place)[place])

    def _places(self, low: int, high: int | None) -> range:
        """All the places, or if they have no end, those up to `high`."""
        if self.count is not None:
            return range(self.count)
        if high is None or min(low, high) < 0:
            raise IndexError("these runs have no end")
        return range(high + 1)

    def _at(self, place: int) -> Record:
        if place < len(self._first):
            return self._first[place]
        if self._name is None:
            self._name = self._problem._define(self._expression, self._limits, self._changes)
        session, name = self._problem._as_after(self._changes).session, self._name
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
