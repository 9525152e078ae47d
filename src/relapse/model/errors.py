"""The errors that Relapse shows to its user without a traceback."""


class RelapseError(Exception):
    """Wrong usage, or trouble of our own. The message names the cause and the next step."""

    exit_code = 128


class CannotTell(RelapseError):
    """The question is a fair one, but this build or this change cannot answer it."""

    exit_code = 125
