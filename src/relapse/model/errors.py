"""This module has the errors that Relapse shows to its user without a traceback."""

from relapse.model.failure import Failure


class RelapseError(Exception):
    """This is wrong usage, or trouble of our own. The message names the cause and the next step."""

    exit_code = 128


class CannotTell(RelapseError):
    """This says that the question is a fair one, but this build or this change cannot answer it."""

    exit_code = 125


class NoSuchProgram(RelapseError):
    """This says that the build's own interpreter found no program of that name."""


class OutOfTime(Exception):
    """This says that a command's budget is spent. A run that it cut short says nothing."""


class CompilerFault(Exception):
    """This is what `relapse.watch` raises when a compiled graph is wrong."""

    def __init__(self, message: str, failure: Failure | None = None) -> None:
        super().__init__(message)
        self.failure = failure
