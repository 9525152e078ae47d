"""This module reads PyTorch's nightly index, which lists the newest 60 versions or so, and may hold
older ones.
"""

import importlib.util
import re
import runpy
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urldefrag, urljoin

from packaging.utils import parse_wheel_filename
from packaging.version import Version

from relapse.builds import web
from relapse.builds.cache import Cache
from relapse.builds.environments import is_cached
from relapse.builds.source import NIGHTLY_INDEX, Source, say
from relapse.builds.wheels import version_of
from relapse.model.errors import CannotTell, RelapseError

MAX_DAYS = 366
_DAY = timedelta(days=1)
_LONGEST_GAP = 7 * _DAY  # after this long with no wheel, we take it that there are no older ones
_SHORTEST_CYCLE = 45 * _DAY  # the base version never changes twice in less than this


@dataclass(frozen=True, order=True)
class Nightly:
    day: date
    version: Version
    url: str


class NightlyIndex:
    """This is the list of one flavour's nightlies.

    `url` is the folder above the flavours, as the default is, or one flavour's own.

    Where it cannot be reached, it stands for the cached builds that came from it with `packages`.
    """

    def __init__(
        self, flavour: str | None = None, url: str | None = None, packages: tuple[str, ...] = ()
    ) -> None:
        root = (url or NIGHTLY_INDEX).rstrip("/").removesuffix("/torch")
        flavour = flavour or current_flavour()
        root = root.removesuffix(f"/{flavour}")
        self._trouble: CannotTell | None = None
        self._latest = date.min  # the day of the newest nightly, whichever Python it is for
        for folder in [f"{root}/{flavour}", *([root] if url else [])]:
            self._folder = folder
            wheels = self._wheels(packages)
            found = [n for n in filter(None, map(_nightly, wheels)) if n.version.local == flavour]
            self._listed = sorted(
                {n.version: n for n in found if version_of(_name(n.url))}.values()
            )
            self._latest = max((self._latest, *(nightly.day for nightly in found)))
            if self._listed:
                if self._trouble:
                    say(f"note: only the nightlies in the cache are at hand. {self._trouble}")
                return
        raise self._trouble or RelapseError(
            f"{web.without_password(root)} lists no {flavour} nightlies for this Python. "
            "Flavours come and go: choose another with --flavour, or check --index."
        )

    def newest(self) -> Source:
        nightly = self._listed[-1]
        if stale := self._staleness():
            raise CannotTell(
                f"{stale} To test it all the same, write --build nightly:{nightly.day}."
            )
        return self._source(nightly)

    def on(self, day: date, base: str | None = None) -> Source:
        """Returns the nightly of a day.

        The day on which the base version changes may have two, and `base` chooses.
        """
        if found := self._within(day, day):
            if chosen := [n for n in found if base in (None, n.version.base_version)]:
                return self._source(chosen[-1])
            raise RelapseError(f"The nightly of {day} is {found[-1].version}. Write nightly:{day}.")
        if self._trouble:
            raise CannotTell(f"The nightly of {day} is not in the cache. {self._trouble}")
        self._require_since(day)
        known = sorted({*self._within(day - _LONGEST_GAP, day + _LONGEST_GAP), *self._listed})
        near = [n for n in known if n.day < day][-1:] + [n for n in known if n.day > day][:1]
        days = " or ".join(str(nightly.day) for nightly in near)
        raise RelapseError(f"There is no nightly of {day}. Take {days}.")

    def between(self, first: date, last: date | None) -> tuple[list[Source], list[str]]:
        """Returns the nightlies, oldest first, and a note for each end that has none."""
        if not (self._trouble or self._within(first, first)):
            self._require_since(first)
        found = self._within(first, last or date.max)
        if not found:
            raise self._trouble or RelapseError(
                f"There is no nightly in that range. The index lists {self._listed[0].day} to "
                f"{self._listed[-1].day}: choose from those."
            )
        notes = [
            f"There is no nightly of {day}, so the range {verb} with that of {nightly.day}."
            for day, nightly, verb in ((first, found[0], "begins"), (last, found[-1], "ends"))
            if day and nightly.day != day
        ]
        if self._trouble:
            notes = ["The index was out of reach, so the range has only the cached nightlies."]
        elif last is None and (stale := self._staleness()):
            notes.append(stale)
        return [self._source(nightly) for nightly in found], notes

    def _staleness(self) -> str | None:
        """Returns a warning if the newest nightly is old.

        The page of a flavour that is no longer built stays as it was.
        """
        day = self._listed[-1].day
        if date.today() - day <= _LONGEST_GAP:
            return None
        if self._trouble:
            return f"The newest nightly in the cache is from {day}."
        if date.today() - self._latest <= _LONGEST_GAP:
            return f"The nightlies after {day} are for another Python. Run Relapse on a later one."
        return (
            f"The newest nightly is from {day}, so this flavour seems to be retired. "
            "Choose another with --flavour."
        )

    def _wheels(self, packages: tuple[str, ...]) -> list[str]:
        if self._trouble is None:
            try:
                return _listed(f"{self._folder}/torch/")
            except CannotTell as error:
                self._trouble = error
        known = (web.with_password_of(self._folder, e.wheel) for e in Cache().entries() if e.wheel)
        found = filter(None, map(_nightly, known))
        return [nightly.url for nightly in found if is_cached(self._source(nightly), packages)]

    def _within(self, first: date, last: date) -> list[Nightly]:
        unlisted = 0 if self._trouble else (min(last, self._listed[0].day - _DAY) - first).days + 1
        if unlisted > MAX_DAYS:
            raise RelapseError(
                f"Over {MAX_DAYS} of those days are unlisted. Bisect releases first."
            )
        with ThreadPoolExecutor(8) as pool:
            older = pool.map(self._unlisted, [first + n * _DAY for n in range(unlisted)])
        return [*filter(None, older), *(n for n in self._listed if first <= n.day <= last)]

    def _unlisted(self, day: date) -> Nightly | None:
        """Tries the address that this day's wheel had, under each base version that it may have."""
        model = self._listed[0]
        major, minor, *_ = model.version.release
        for back in range(min(2 + (model.day - day) // _SHORTEST_CYCLE, minor + 1)):
            public = f"{major}.{minor - back}.0.dev{day:%Y%m%d}"
            url = model.url.replace(model.version.public, public)
            if web.exists(url):
                version = Version(str(model.version).replace(model.version.public, public))
                return Nightly(day, version, url)
        return None

    def _require_since(self, day: date) -> None:
        """Raises an error if a day with no wheel is no mere gap, but before the oldest nightly."""
        oldest = self._listed[0].day
        while oldest > day and (older := self._within(oldest - _LONGEST_GAP, oldest - _DAY)):
            oldest = older[0].day
        if oldest > day:
            raise RelapseError(
                f"The nightly of {day} is not listed, nor at its own address. The oldest there is "
                f"dates from {oldest}. Start there, or use releases."
            )

    def _source(self, nightly: Nightly) -> Source:
        return Source(version=str(nightly.version), wheel=nightly.url, index=self._folder)


def parse_day(text: str) -> date:
    with suppress(ValueError):
        if re.fullmatch(r"20\d\d-?\d\d-?\d\d", text):
            return datetime.strptime(text.replace("-", ""), "%Y%m%d").date()
    raise RelapseError(f"{text!r} is not a date. Write it like 2026-04-25.")


def parse_days(text: str) -> tuple[date, date | None]:
    """Reads `DATE..DATE`, or `DATE..` for all days since."""
    start, dots, end = (part.strip() for part in text.partition(".."))
    if not dots:
        raise RelapseError(f"{text!r} is not a range. Write it like 2026-04-01..2026-04-25.")
    first, last = parse_day(start), parse_day(end) if end else None
    if last and last < first:
        raise RelapseError(f"{text} runs backwards. Write {end}..{start}.")
    return first, last


def current_flavour() -> str:
    """Returns the flavour of the torch beside Relapse, read without importing it."""
    spec = importlib.util.find_spec("torch")
    if spec is None or spec.origin is None:
        return "cpu"
    facts = runpy.run_path(str(Path(spec.origin).with_name("version.py")))
    version = Version(facts["__version__"])
    if version.local and not version.pre:  # a source build has its commit there
        return version.local
    if facts.get("hip"):
        return "rocm" + ".".join(facts["hip"].split(".")[:2])
    if facts.get("xpu"):
        return "xpu"
    return "cu" + facts["cuda"].replace(".", "") if facts.get("cuda") else "cpu"


def _listed(page: str) -> list[str]:
    response = web.request("GET", page)
    if response is None:
        return []
    links = _Links()
    links.feed(response.text)
    found = (urljoin(web.without_password(str(response.url)), link) for link in links.found)
    return [web.with_password_of(page, urldefrag(url).url) for url in found]


def _nightly(url: str) -> Nightly | None:
    """Returns the nightly that a wheel's address names, whichever Python it is for."""
    with suppress(ValueError, RelapseError):
        name, version, _, _ = parse_wheel_filename(_name(url))
        return Nightly(parse_day(str(version.dev)), version, url) if name == "torch" else None
    return None


def _name(url: str) -> str:
    return unquote(url.rpartition("/")[2])


class _Links(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.found: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.found += [value for name, value in attrs if name == "href" and value]
