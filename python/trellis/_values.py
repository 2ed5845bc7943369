"""The values that Python has no type of its own for."""

from fractions import Fraction
from typing import Any

from ._native import Answer

__all__ = ["Fraction", "Picture", "Record", "value_of"]


class Record(dict[Any, Any]):
    """A record, a state, a move or a run. Its parts are items and attributes alike.

    One that is a key of a map, or an item of a set, has a hash.
    """

    __module__ = "trellis"

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))


class _Drawn:
    """Stands for an answer in a picture's copy."""

    def __init__(self, svg: str | None, text: str) -> None:
        self._svg = svg
        self._text = text

    def svg(self) -> str | None:
        return self._svg

    def text(self) -> str:
        return self._text


class Picture:
    """A value as a notebook draws it, and as the command prints it."""

    __module__ = "trellis"

    def __init__(self, answer: "Answer | _Drawn") -> None:
        self._answer = answer

    def __reduce__(self) -> tuple[Any, ...]:
        return Picture, (_Drawn(self._answer.svg(), self._answer.text()),)

    @property
    def svg(self) -> str | None:
        """`None` if the value has no picture."""
        return self._answer.svg()

    def _repr_svg_(self) -> str | None:
        return self.svg

    def __repr__(self) -> str:
        return self._answer.text()


class Table(list[Any]):
    """A list of rows that draws itself. A copy of it is a plain list."""

    answer: Answer

    def _repr_svg_(self) -> str | None:
        return self.answer.svg() if self == self.answer.value() else None

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


class Strategy(Record):
    """A strategy that draws itself. A copy of it is a plain record."""

    answer: Answer

    def _repr_svg_(self) -> str | None:
        return self.answer.svg()

    def __reduce__(self) -> tuple[Any, ...]:
        return Record, (dict(self),)


def _is_rectangle(value: list[Any]) -> bool:
    is_of_rows = bool(value) and isinstance(value[0], (list, str))
    return is_of_rows and len(value[0]) > 0 and all(len(row) == len(value[0]) for row in value)


def value_of(answer: Answer) -> Any:
    """Heat maps, grids and strategies keep their answer, to be drawn from."""
    value = answer.value()
    drawn: Table | Strategy
    if isinstance(value, list) and _is_rectangle(value):
        drawn = Table(value)
    elif isinstance(value, Record) and "branches" in value:
        drawn = Strategy(value)
    else:
        return value
    drawn.answer = answer
    return drawn
