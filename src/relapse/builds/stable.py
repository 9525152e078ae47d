"""This module says which releases there are, and where each comes from."""

import re
import sys
from collections.abc import Callable

from relapse.builds import uv, web
from relapse.builds.cache import Cache
from relapse.builds.source import STABLE_INDEX, Source, say
from relapse.model.errors import CannotTell, RelapseError

_RELEASE = re.compile(r"v?(\d{1,4})\.(\d{1,4})(?:\.(\d{1,4}))?")
_LATER_PYTHONS = 3  # how many are asked about; torch drops one a year

Numbers = tuple[int, ...]


def source(release: str, flavour: str | None, index: str | None) -> Source:
    """Returns where a release comes from. As with pip, `2.13` is 2.13.0."""
    version = _dotted((*_numbers(release), 0)[:3]) + (f"+{flavour}" if flavour else "")
    return Source(version=version, index=_index(flavour, index), stamp=uv.index_settings())


def releases(
    text: str,
    flavour: str | None = None,
    index: str | None = None,
    note: Callable[[str], None] = lambda text: say(f"note: {text}"),
) -> list[str]:
    """Lists the releases in `2.10..2.14`, `2.12..`, `2.13` or a list of such, oldest first.

    An end with no patch number takes in every patch release. An end that is not there is an error.
    """
    spans = [_span(part.strip()) for part in text.split(",")]
    if not web.is_offline() and uv.Uv().restricts("torch", _index(flavour, index)):
        note(
            "Your settings of uv constrain torch, override it or exclude newer files, so the "
            "range may lack releases. Run Relapse without them to get all."
        )
    found = {release for span in spans for release in _within(*span, flavour, index, note)}
    if web.is_offline():
        note("The index was not asked, so the range has only the releases that are at hand.")
    return [_dotted(release) for release in sorted(found)]


def _span(text: str) -> tuple[Numbers, Numbers]:
    first, dots, last = text.partition("..")
    low = _numbers(first)
    high = low if not dots else _numbers(last) if last else ()
    if low[: len(high)] > high:
        raise RelapseError(f"{text} runs backwards. Write {last}..{first}.")
    return low, high


def _within(
    low: Numbers, high: Numbers, flavour: str | None, index: str | None, note: Callable[[str], None]
) -> list[Numbers]:
    # uv has no command that lists versions, but asking it honours all of the user's settings.
    def newest(bounds: str, python: str | None = None) -> Numbers | None:
        version = uv.Uv().newest(f"torch{bounds}", _index(flavour, index), python)
        return _numbers(version.partition("+")[0]) if version else None

    def listed(bottom: str, python: str | None = None) -> list[Numbers]:
        found: list[Numbers] = []
        top = f",<{_dotted((*high[:-1], high[-1] + 1))}" if high else ""
        while (release := newest(bottom + top, python)) and release not in found:
            found.insert(0, release)
            top = f",<{_dotted(release)}"
        return found

    def left_out() -> str:
        bottom = f">{_dotted(found[-1])}" if found else f">={_dotted(low)}"
        for python in (f"3.{sys.version_info.minor + 1 + n}" for n in range(_LATER_PYTHONS)):
            if later := listed(bottom, python):
                return (
                    f"This leaves out torch {', '.join(map(_dotted, later))}, which Python "
                    f"{python} can install and this one cannot. Run Relapse on that."
                )
        return ""

    found = listed(f">={_dotted(low)}")
    if web.is_offline():
        found = sorted(
            {*found, *(r for r in _cached(flavour) if low <= r and r[: len(high)] <= high)}
        )
    elif found and len(high) < 3 and found[-1][: len(high)] == high and (lost := left_out()):
        note(lost)

    built_as = f" as {flavour}" if flavour else ""
    for end in (low, high):
        if not any(release[: len(end)] == end for release in found):
            if web.is_offline():
                raise CannotTell(
                    f"torch {_dotted(end)}{built_as} is not in the cache, and --offline forbids "
                    "fetching it. `relapse builds list` shows what is."
                )
            near = found or [*filter(None, [newest(f"<{_dotted(low)}")])]
            others = f"; it has {', '.join(map(_dotted, near))}" if near else ""
            raise RelapseError(
                f"The index has no torch {_dotted(end)}{built_as} for this Python{others}. "
                + (left_out() or "Choose other releases, or another --flavour.")
            )
    series = {release[:2] for release in found}
    for major, minor in sorted(series)[:-1]:
        if (major, minor + 1) not in series and (major + 1, 0) not in series:
            note(f"The index has no torch {major}.{minor + 1}{built_as} for this Python.")
    return found


def _cached(flavour: str | None) -> list[Numbers]:
    builds = (entry.version.partition("+") for entry in Cache().entries() if entry.is_whole)
    return [_numbers(v) for v, _, own in builds if _RELEASE.fullmatch(v) and own == (flavour or "")]


def _index(flavour: str | None, index: str | None) -> str | None:
    if flavour is None:
        return index
    return f"{(index or STABLE_INDEX).rstrip('/').removesuffix(f'/{flavour}')}/{flavour}"


def _numbers(text: str) -> Numbers:
    if not (match := _RELEASE.fullmatch(text)):
        raise RelapseError(f"{text!r} is not a release. Write 2.13.0, or a range like 2.10..2.14.")
    return tuple(int(number) for number in match.groups() if number)


def _dotted(numbers: Numbers) -> str:
    return ".".join(map(str, numbers))
