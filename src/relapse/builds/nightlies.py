"""PyTorch's nightly index. It lists the newest 60 versions or so, and may hold older ones."""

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

from packaging.version import Version

from relapse.builds import web
from relapse.builds.source import NIGHTLY_INDEX, Source, say
from relapse.builds.wheels import version_of
from relapse.model.errors import RelapseError

MAX_DAYS = 366
_DAY = timedelta(days=1)
_LONGEST_GAP = 7 * _DAY  # after this long with no wheel, we take it that there are no older ones
_SHORTEST_CYCLE = 45 * _DAY  # between two changes of the base version


@dataclass(frozen=True, order=True)
class Nightly:
    day: date
    version: Version
    url: str


class NightlyIndex:
    """`url` is the folder above the flavours, as the default is, or one flavour's own."""

    def __init__(self, flavour: str | None = None, url: str | None = None) -> None:
        root = (url or NIGHTLY_INDEX).rstrip("/").removesuffix("/torch")
        flavour = flavour or current_flavour()
        root = root.removesuffix(f"/{flavour}")
        for folder in [f"{root}/{flavour}", *([root] if url else [])]:
            listed = _listed(f"{folder}/torch/")
            if flavour or len({nightly.version.local for nightly in listed}) > 1:
                listed = [nightly for nightly in listed if nightly.version.local == flavour]
            if listed:
                self._folder, self._listed = folder, listed
                return
        raise RelapseError(
            f"{web.without_password(root)} lists no {flavour} nightlies for this Python. "
            "Flavours come and go: choose another with --flavour, or check --index."
        )

    def newest(self) -> Source:
        nightly = self._listed[-1]
        if date.today() - nightly.day > _LONGEST_GAP:
            say(f"note: the newest nightly is from {nightly.day}; this flavour may be retired")
        return self._source(nightly)

    def on(self, day: date, base: str | None = None) -> Source:
        """The day on which the base version changes may have two, and `base` chooses."""
        if found := self._within(day, day):
            if chosen := [n for n in found if base in (None, n.version.base_version)]:
                return self._source(chosen[-1])
            raise RelapseError(f"The nightly of {day} is {found[-1].version}. Write nightly:{day}.")
        self._require_since(day)
        known = sorted({*self._within(day - _LONGEST_GAP, day + _LONGEST_GAP), *self._listed})
        near = [n for n in known if n.day < day][-1:] + [n for n in known if n.day > day][:1]
        days = " or ".join(str(nightly.day) for nightly in near)
        raise RelapseError(f"There is no nightly of {day}. Take {days}.")

    def between(self, first: date, last: date | None) -> tuple[list[Source], list[str]]:
        """The nightlies, oldest first, and a note for each end that has none."""
        if not self._within(first, first):
            self._require_since(first)
        found = self._within(first, last or date.max)
        if not found:
            raise RelapseError(
                f"There is no nightly in that range. The index lists {self._listed[0].day} to "
                f"{self._listed[-1].day}: choose from those."
            )
        notes = [
            f"There is no nightly of {day}, so the range {verb} with that of {nightly.day}."
            for day, nightly, verb in ((first, found[0], "begins"), (last, found[-1], "ends"))
            if day and nightly.day != day
        ]
        return [self._source(nightly) for nightly in found], notes

    def _within(self, first: date, last: date) -> list[Nightly]:
        unlisted = (min(last, self._listed[0].day - _DAY) - first).days + 1
        if unlisted > MAX_DAYS:
            raise RelapseError(
                f"Over {MAX_DAYS} of those days are unlisted. Bisect releases first."
            )
        with ThreadPoolExecutor(8) as pool:
            older = pool.map(self._unlisted, [first + n * _DAY for n in range(unlisted)])
        return [*filter(None, older), *(n for n in self._listed if first <= n.day <= last)]

    def _unlisted(self, day: date) -> Nightly | None:
        """Try the address that this day's wheel had, under each base version that it may have."""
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
        """For a day with no wheel: is it a gap, or before the oldest that there is?"""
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
    """`DATE..DATE`, or `DATE..` for all since."""
    start, dots, end = (part.strip() for part in text.partition(".."))
    if not dots:
        raise RelapseError(f"{text!r} is not a range. Write it like 2026-04-01..2026-04-25.")
    first, last = parse_day(start), parse_day(end) if end else None
    if last and last < first:
        raise RelapseError(f"{text} runs backwards. Write {end}..{start}.")
    return first, last


def current_flavour() -> str:
    """The flavour of the torch beside Relapse, read without importing it."""
    spec = importlib.util.find_spec("torch")
    if spec is None or spec.origin is None:
        return "cpu"
    facts = runpy.run_path(str(Path(spec.origin).with_name("version.py")))
    version = Version(facts["__version__"])
    if version.local and not version.pre:  # a source build has its commit there
        return version.local
    if facts.get("hip"):
        return "rocm" + ".".join(facts["hip"].split(".")[:2])
    return "cu" + facts["cuda"].replace(".", "") if facts.get("cuda") else "cpu"


def _listed(page: str) -> list[Nightly]:
    response = web.request("GET", page)
    if response is None:
        return []
    links = _Links()
    links.feed(response.text)
    found = {}
    for link in links.found:
        url = urldefrag(urljoin(str(response.url), link)).url
        version = version_of(unquote(url.rpartition("/")[2]))
        if version and version.dev:
            with suppress(RelapseError):
                found[version] = Nightly(parse_day(str(version.dev)), version, url)
    return sorted(found.values())


class _Links(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.found: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.found += [value for name, value in attrs if name == "href" and value]
