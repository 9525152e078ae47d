"""This module reads torch's versions, and says whether a build lies in a window of broken ones.

PEP 440 order will not do: it puts every nightly of a cycle before that cycle's release, as if a fix
had landed on the last day. Here a build is before an edge, past it, or nobody knows.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum

from relapse.model.errors import RelapseError

_VERSION = re.compile(
    r"(?P<base>\d+\.\d+(\.\d+)?)(?P<pre>(a|b|rc)\d+)?(\.post\d+)?(\.dev(?P<dev>\d+))?(\+[\w.-]+)?"
)


@dataclass(frozen=True)
class Version:
    """This is a release, a dated nightly, or an undated build from source or from a vendor."""

    base: tuple[int, int, int]
    development: bool = False
    date: str | None = None  # YYYYMMDD

    @classmethod
    def parse(cls, text: str) -> "Version":
        match = _VERSION.fullmatch(text) if isinstance(text, str) else None
        if match is None:
            raise RelapseError(
                f"{text!r} is not a torch version. Write '2.13.0' or '2.13.0.dev20260425'."
            )
        major, minor, patch, *_ = *map(int, match["base"].split(".")), 0
        dev = match["dev"] or ""
        return cls((major, minor, patch), bool(match["pre"] or dev), dev if len(dev) == 8 else None)

    def __str__(self) -> str:
        """Returns the version as an edge.

        An undated build can only name the release that it leads to.
        """
        return ".".join(map(str, self.base)) + (f".dev{self.date}" if self.date else "")

    @property
    def order(self) -> tuple[tuple[int, int, int], bool, str]:
        """Returns a key for display. It says nothing of which build has which commit."""
        return self.base, not self.development, self.date or ""

    def is_past(self, edge: "Version") -> bool | None:
        """Says whether this build has the change that `edge` first showed. None means unknown."""
        if not self.development:
            return self.base >= edge.base
        if self.date and edge.date:
            return (self.base, self.date) >= (edge.base, edge.date)
        major, minor, patch = edge.base
        # What a patch release picks up landed on main, during the next minor release's cycle.
        if self.base == edge.base or (patch and self.base == (major, minor + 1, 0)):
            return None
        return self.base > edge.base


class Status(str, Enum):
    """This is what a case declares about a build."""

    BROKEN = "broken"
    GOOD = "good"
    UNKNOWN = "unknown"


@dataclass(frozen=True, kw_only=True)
class Releases:
    """This is a window of broken builds: from `since` up to, and not including, `fixed_in`.

    Either edge is a release or a nightly; one that is left out is open. `seen_on` lists nightlies
    known to be broken, which settles part of a cycle that would otherwise be unknown.
    """

    since: str | None = None
    fixed_in: str | None = None
    seen_on: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        edges = [Version.parse(edge).order for edge in (self.since, self.fixed_in) if edge]
        if len(edges) == 2 and edges[0] >= edges[1]:
            raise RelapseError(f"{self!r} is empty: `since` must come before `fixed_in`.")
        if isinstance(self.seen_on, str) or not all(Version.parse(v).date for v in self.seen_on):
            raise RelapseError(f"`seen_on` takes a tuple of nightlies, not {self.seen_on!r}.")

    def __repr__(self) -> str:
        stated = (f"{name}={value!r}" for name, value in vars(self).items() if value)
        return f"Releases({', '.join(stated)})".replace("'", '"')

    def __str__(self) -> str:
        if self.since and self.fixed_in:
            return f"from {self.since}, fixed in {self.fixed_in}"
        if self.fixed_in:
            return f"fixed in {self.fixed_in}"
        return f"from {self.since}" if self.since else "not fixed"

    def contains(self, build: Version) -> bool | None:
        began = build.is_past(Version.parse(self.since)) if self.since else True
        ended = build.is_past(Version.parse(self.fixed_in)) if self.fixed_in else False
        if build.date:
            seen = [Version.parse(nightly).order for nightly in self.seen_on]
            if began is None and any(nightly <= build.order for nightly in seen):
                began = True
            if ended is None and any(nightly >= build.order for nightly in seen):
                ended = False
        if began is False or ended:
            return False
        return True if began and ended is False else None


def status_in(windows: Iterable[Releases], build: Version) -> Status:
    answers = {window.contains(build) for window in windows}
    if True in answers:
        return Status.BROKEN
    return Status.UNKNOWN if None in answers else Status.GOOD
