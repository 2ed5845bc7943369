"""What can go wrong. Each message is the one that the command would print."""


class Error(Exception):
    """Any error of Trellis's."""

    __module__ = "trellis"


class ProblemError(Error):
    """The problem file is wrong."""

    __module__ = "trellis"


class InputError(Error):
    """A parameter, a name, an expression or a file is wrong."""

    __module__ = "trellis"


class LimitError(Error):
    """Time, memory or a fixed limit ran out. The problem can still be used."""

    __module__ = "trellis"


class ProblemWarning(UserWarning):
    """There is an answer, but it may not be the one that was meant."""

    __module__ = "trellis"
