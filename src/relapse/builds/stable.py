"""Releases: which there are, and where each comes from."""

import re

from relapse.builds import uv
from relapse.builds.source import STABLE_INDEX, Source, say
from relapse.model.errors import RelapseError

_RELEASE = re.compile(r"v?(\d{1,4})\.(\d{1,4})(?:\.(\d{1,4}))?")

Numbers = tuple[int, ...]


def source(release: str, flavour: str | None, index: str | None) -> Source:
    """As with pip, `2.13` is 2.13.0."""
    version = _dotted((*_numbers(release), 0)[:3]) + (f"+{flavour}" if flavour else "")
    return Source(version=version, index=_index(flavour, index), stamp=uv.index_settings())


def releases(text: str, flavour: str | None = None, index: str | None = None) -> list[str]:
    """The releases in `2.10..2.14`, `2.12..`, `2.13`, `2.13.0` or a list of such, oldest first.

    An end with no patch number takes in every patch release. An end that is not there is an error.
    """
    spans = [_span(part.strip()) for part in text.split(",")]
    found = {release for span in spans for release in _within(*span, flavour, index)}
    return [_dotted(release) for release in sorted(found)]


def _span(text: str) -> tuple[Numbers, Numbers]:
    first, dots, last = text.partition("..")
    low = _numbers(first)
    high = low if not dots else _numbers(last) if last else ()
    if low[: len(high)] > high:
        raise RelapseError(f"{text} runs backwards. Write {last}..{first}.")
    return low, high


def _within(low: Numbers, high: Numbers, flavour: str | None, index: str | None) -> list[Numbers]:
    # uv has no command that lists versions, but asking it honours all of the user's settings.
    def newest(bounds: str) -> Numbers | None:
        version = uv.Uv().newest(f"torch{bounds}", _index(flavour, index))
        return _numbers(version.partition("+")[0]) if version else None

    found: list[Numbers] = []
    top = f",<{_dotted((*high[:-1], high[-1] + 1))}" if high else ""
    while (release := newest(f">={_dotted(low)}{top}")) and release not in found:
        found.insert(0, release)
        top = f",<{_dotted(release)}"

    built_as = f" as {flavour}" if flavour else ""
    for end in (low, high):
        if not any(release[: len(end)] == end for release in found):
            near = found or [*filter(None, [newest(f"<{_dotted(low)}")])]
            others = f"; it has {', '.join(map(_dotted, near))}" if near else ""
            raise RelapseError(
                f"The index has no torch {_dotted(end)}{built_as} for this Python{others}. "
                "Choose other releases, or another --flavour."
            )
    series = {release[:2] for release in found}
    for major, minor in sorted(series)[:-1]:
        if (major, minor + 1) not in series and (major + 1, 0) not in series:
            say(f"note: the index has no torch {major}.{minor + 1}{built_as} for this Python")
    return found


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
