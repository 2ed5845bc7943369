"""Python's values on their way to a problem's parameters."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ._errors import InputError
from ._native import Datum


@dataclass(frozen=True)
class File:
    """What a file held when it was given."""

    name: str
    contents: bytes


Input = File | Datum


def is_frame(value: object) -> bool:
    """Whether it is a table with named columns, as of pandas or Polars. Walking one doesn't give its rows."""
    return hasattr(value, "columns") and hasattr(value, "shape")


def _labels(frame: Any) -> list[object]:
    return list(frame.column_names if hasattr(frame, "column_names") else frame.columns)


def rows_of(frame: Any) -> list[list[object]]:
    """A column at a time if it can be, as one array of them all would make floats of long integers."""
    if hasattr(frame, "itertuples"):
        return [list(row) for row in frame.itertuples(index=False, name=None)]
    if hasattr(frame, "iter_rows"):
        return [list(row) for row in frame.iter_rows()]
    if hasattr(frame, "to_pydict"):
        return [list(row) for row in zip(*frame.to_pydict().values(), strict=True)]
    if hasattr(frame, "to_numpy"):
        return list(frame.to_numpy().tolist())
    raise InputError(f"a parameter can't be set from a `{type(frame).__name__}`; give a list of its rows")


def readings(value: object) -> list[Input]:
    """What a value may stand for. The first that suits the parameter's type is taken."""
    if isinstance(value, os.PathLike):
        path = Path(value)
        try:
            return [File(str(path), path.read_bytes())]
        except OSError as error:
            raise InputError(f"can't read {path}: {error.strerror}") from error
    if not is_frame(value):
        return [Datum(value)]
    rows, labels = rows_of(value), _labels(value)
    forms: list[object] = [rows]
    if len(labels) == 1:
        forms.append([cell for (cell,) in rows])
    if all(isinstance(label, str) for label in labels) and len(set(labels)) == len(labels):
        forms.append([dict(zip(labels, row, strict=True)) for row in rows])
    return [Datum(form) for form in forms]
