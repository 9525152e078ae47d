"""The errors that Relapse shows to its user without a traceback."""

from relapse.model.failure import Failure


class RelapseError(Exception):
    """Wrong usage, or trouble of our own. The message names the cause and the next step."""

    exit_code = 128


class CannotTell(RelapseError):
    """The question is a fair one, but this build or this change cannot answer it."""

    exit_code = 125


class NoSuchProgram(RelapseError):
    """What was named is not there, which only the build's own interpreter could find out."""


class CompilerFault(Exception):
    """What `relapse.watch` raises when a compiled graph is wrong."""

    def __init__(self, message: str, failure: Failure | None = None) -> None:
        super().__init__(message)
        self.failure = failure
