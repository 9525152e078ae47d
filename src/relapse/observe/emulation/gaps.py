"""This module writes down what the emulation could not do."""

from relapse.model.trace import Unemulated
from relapse.observe.session import Session


class CannotEmulate(RuntimeError):
    """The program has asked for something that the emulation lacks."""


def refuse(what: str) -> CannotEmulate:
    """Notes that nothing which follows can be trusted, and returns the error to raise."""
    _write(Unemulated(what, spoils_run=True))
    return CannotEmulate(f"The emulated GPU cannot go on: {what}")


def leave_out(what: str) -> None:
    """Notes that the program goes on rightly, but without something that could have a bug."""
    _write(Unemulated(what, spoils_run=False))


def _write(gap: Unemulated) -> None:
    if session := Session.inherited():
        session.write(gap)
