"""What a call shows while it works."""

import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass

from ._errors import ProblemWarning

QUIET_SECONDS = 1.0
SECONDS_BETWEEN_UPDATES = 0.25
SECONDS_BETWEEN_LOG_LINES = 10.0


@dataclass(frozen=True)
class Progress:
    """How far a call has got. Outside a question about a model, only the time is known."""

    seconds: float
    model: str | None = None
    step: int | None = None
    steps: int | None = None
    states: int | None = None
    best: int | None = None

    def __str__(self) -> str:
        if self.model is None:
            return f"working, {self.seconds:.0f} s"
        place = f"layer {self.step}" if self.steps is None else f"step {self.step} of {self.steps}"
        best = "" if self.best is None else f", best so far {self.best}"
        return f"{self.model}: {place}, {self.states:,} states{best}, {self.seconds:.0f} s"


Display = bool | Callable[[Progress], object]


class Reporter:
    """Hears of one call from the native code."""

    def __init__(self, display: Display) -> None:
        self._display = display
        self._next_update = QUIET_SECONDS if display is True else 0.0
        self._shown_width = 0
        self._warnings: list[str] = []

    def warn(self, text: str) -> None:
        self._warnings.append(text.removeprefix("warning: "))

    def trace(self, text: str) -> None:
        self._clear()
        print(text, file=sys.stderr)

    def tick(self, seconds: float, place: tuple[str, int, int | None, int, int | None] | None) -> None:
        if self._display is False or seconds < self._next_update:
            return
        progress = Progress(seconds, *(place or ()))
        self._next_update = seconds + SECONDS_BETWEEN_UPDATES
        if self._display is not True:
            self._display(progress)
        elif sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules):
            line = str(progress).ljust(self._shown_width)
            self._shown_width = len(line)
            print("\r" + line, end="", file=sys.stderr, flush=True)
        else:
            self._next_update = seconds + SECONDS_BETWEEN_LOG_LINES
            print(progress, file=sys.stderr)

    def finish(self, caller: int) -> None:
        """Gives the warnings, as from the frame that is `caller` levels up."""
        self._clear()
        for text in self._warnings:
            warnings.warn(text, ProblemWarning, stacklevel=caller + 1)

    def _clear(self) -> None:
        if self._shown_width:
            print("\r" + " " * self._shown_width + "\r", end="", file=sys.stderr, flush=True)
            self._shown_width = 0
