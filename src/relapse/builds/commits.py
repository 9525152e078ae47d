"""This module says where a wheel stands on main, and which wheels have a given commit."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date, timedelta

from relapse.builds import github, web
from relapse.builds.source import say
from relapse.model.errors import RelapseError
from relapse.model.machine import Machine

_NIGHTLY = re.compile(r"(\d{4}-\d\d-\d\d) nightly release \(([0-9a-f]{40})\)")
_CONTAINS = ("ahead", "identical")
_LONGEST_LAG = timedelta(days=14)  # viable/strict is never further behind main than this


def on_main(machine: Machine) -> str | None:
    """Returns a nightly's source on main, or where a release's branch left it.

    It returns None if GitHub won't say.
    """
    if web.is_offline() or not re.fullmatch("[0-9a-f]{40}", machine.commit):
        return None
    try:
        if machine.version.date:
            match = _NIGHTLY.match(github.api(f"git/commits/{machine.commit}")["message"])
            return match[2] if match else None
        compared = github.api(f"compare/main...{machine.commit}?per_page=1")
        return str(compared["merge_base_commit"]["sha"])
    except (RelapseError, KeyError, TypeError) as error:
        say(f"note: cannot look up the commit on main of {machine.torch}: {error}")
        return None


def has(tip: str, commit: str) -> bool | None:
    """Says whether `commit` is in the history of `tip`, or returns None if GitHub lacks either."""
    with suppress(github.NotFound, KeyError, TypeError):
        return github.api(f"compare/{commit}...{tip}?per_page=1")["status"] in _CONTAINS
    return None


def first_nightly(commit: str, made_on: date) -> date | None:
    """Returns the day of the first nightly that has a commit of main.

    It returns None if GitHub won't say.
    """
    span = f"since={made_on}T00:00:00Z&until={made_on + _LONGEST_LAG}T00:00:00Z"
    with suppress(RelapseError, KeyError, TypeError):
        subjects = (cut["commit"]["message"] for cut in github.api(f"commits?sha=nightly&{span}"))
        return first_among(subjects, lambda tip: has(tip, commit))
    return None


def first_among(subjects: Iterable[str], fits: Callable[[str], bool | None]) -> date | None:
    """Returns the day of the first commit on the nightly branch whose source on main `fits`.

    No date can tell: a nightly is cut from viable/strict, which lags main by hours or by days.
    """
    cuts = sorted(match.groups() for match in map(_NIGHTLY.match, subjects) if match)
    return next((date.fromisoformat(day) for day, source in cuts if fits(source)), None)
