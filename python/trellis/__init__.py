"""Write a puzzle's rules; get exact counts, best solutions, heat maps, odds and winning strategies.

>>> import trellis
>>> trellis.example("dominoes").set(rows=2, cols=10).ask("total")
89
"""

from ._errors import Error, InputError, LimitError, ProblemError, ProblemWarning
from ._native import VERSION as __version__
from ._problem import Problem, Runs, example, examples, load, parse
from ._reporting import Progress
from ._values import Picture, Record

__all__ = [
    "Error",
    "InputError",
    "LimitError",
    "Picture",
    "Problem",
    "ProblemError",
    "ProblemWarning",
    "Progress",
    "Record",
    "Runs",
    "__version__",
    "example",
    "examples",
    "load",
    "parse",
]
