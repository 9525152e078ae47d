"""This module shortens stored and printed failures, so that the same failure reads the same."""

import re
from dataclasses import replace
from typing import Any

from relapse.model.failure import Failure, scrub
from relapse.storage.conversion import writer

# An abridged message is within the limit, so storing it again leaves it as it is.
_MESSAGE_LIMIT, _KEPT_END, _KEPT_HEADLINE = 2000, 750, 400
_GAP = "\n[...]\n"


def abridged(failure: Failure) -> Failure:
    """Takes out the traceback, paths and addresses, and the middle of a long message."""
    message = scrub(failure.message)
    if len(message) > _MESSAGE_LIMIT:  # Dynamo's advice would crowd out what went wrong
        message = re.sub(r"\n  (Hint|Explanation): .*", "", message)
    if len(message) > _MESSAGE_LIMIT:
        message = message[:_KEPT_END] + _GAP + message[-_KEPT_END:]
        if failure.name == "CppCompileError":  # its one telling line is somewhere in the middle
            message = f"{scrub(failure.headline)[:_KEPT_HEADLINE]}\n{message}"
    unplaced = replace(failure, traceback="", frames=(), site=None, excerpt="")
    return replace(unplaced, message=message, rejection=None)


def is_abridged(failure: Failure) -> bool:
    """Says whether storing it took out something that a signature might look for."""
    return any(mark in failure.message for mark in (_GAP, "<address>", "<path>", "<name>"))


_write = writer(abridged)


def to_json(value: object) -> Any:
    """Turns a value into JSON's types, with each failure in it abridged."""
    return _write(value)
