"""This module works out the `broken=` that agrees with the measured builds."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import groupby

from relapse.model.case import Case, Regression
from relapse.model.machine import Machine
from relapse.model.results import Result, Results
from relapse.model.verdict import Verdict
from relapse.model.versions import Releases, Version


def _by_edge(measured: Mapping[str, bool]) -> dict[str, bool]:
    """Returns the measurements by the edge that each can name, oldest first.

    A release overrules the undated development builds that led to it.
    """
    builds = sorted(
        ((Version.parse(version), broken) for version, broken in measured.items()),
        key=lambda pair: pair[0].order,
    )
    edges = {str(build): broken for build, broken in builds}
    return {edge: edges[edge] for edge in sorted(edges, key=lambda e: Version.parse(e).order)}


def windows_from(measured: Mapping[str, bool]) -> tuple[Releases, ...]:
    """Returns the fewest windows that hold the versions marked True, and none marked False.

    A window that holds the oldest version has no start, and one that holds the newest has no end.
    """
    points = _by_edge(measured)
    stretches = [list(same) for _, same in groupby(points, key=points.__getitem__)]
    windows = []
    for index, stretch in enumerate(stretches):
        if points[stretch[0]]:
            since = stretch[0] if index else None
            fixed_in = stretches[index + 1][0] if index + 1 < len(stretches) else None
            nightlies = tuple(v for v in stretch if Version.parse(v).date and v != since)
            windows.append(Releases(since=since, fixed_in=fixed_in, seen_on=nightlies))
    return tuple(windows)


def amended(declared: Regression, measured: Mapping[str, bool]) -> tuple[Releases, ...]:
    """Returns the declared windows, changed only as far as the measurement demands.

    What is declared of builds that were not measured stands, unless the measured builds on both
    sides of it say otherwise.
    """
    stated = {declared.measured_from: any(w.since is None for w in declared.windows)}
    for window in declared.windows:
        stated |= {window.fixed_in: False} if window.fixed_in else {}
        stated |= dict.fromkeys(filter(None, (window.since, *window.seen_on)), True)
    seen = _by_edge(measured)
    timeline = [(Version.parse(version).order, broken) for version, broken in seen.items()]

    def overruled(version: str, broken: bool) -> bool:
        build = Version.parse(version)
        before = [shown for order, shown in timeline if order < build.order]
        after = [shown for order, shown in timeline if order > build.order]
        # Releases come from branches, so those around a nightly say nothing about it.
        return not build.date and before[-1:] == after[:1] == [not broken]

    standing = {v: broken for v, broken in _by_edge(stated).items() if not overruled(v, broken)}
    return windows_from(standing | seen)


_ENDINGS = {
    "measured": "passes from {}",
    "emulated": "passes under emulation from {}",
    "cpu": "passes on the CPU from {}",
    "report": "the report expects it to pass from {}",
}
_SOURCES = {
    "measured": "measured",
    "emulated": "emulated",
    "cpu": "taken from the CPU",
    "report": "taken from the report",
}


def on_cuda_in_words(declared: Regression) -> str:
    """Words a range that names its source, and says of no release more than has been run."""
    known = declared.cuda
    assert known
    on_gpu = [str(release) for release in known.on_gpu]

    def words(window: Releases) -> str:
        start = f"from {window.since or declared.measured_from + ' or earlier'}"
        if window.fixed_in in on_gpu:
            return f"{start}, fixed in {window.fixed_in}"
        if window.fixed_in:
            return f"{start}, {_ENDINGS[known.source].format(window.fixed_in)}"
        if known.emulated_to:
            return f"{start}, still fails under emulation on {known.emulated_to}"
        return f"{start}, not known to be fixed"

    ranges = "; ".join(map(words, declared.on("cuda").windows)) or "never seen to fail"
    ran = f"a GPU ran only {', '.join(on_gpu)}" if on_gpu else "no GPU has run it"
    return f"{ranges} ({_SOURCES[known.source]}; {ran})"


def as_source(windows: tuple[Releases, ...]) -> str:
    """Returns the argument as a test module spells it."""
    return f"broken={windows[0] if len(windows) == 1 else windows!r}"


@dataclass(frozen=True)
class Disagreement:
    """This is a case whose declared range some build contradicts."""

    case: Case
    evidence: tuple[tuple[Machine, Result], ...]
    edits: Mapping[str, str]  # by device, or under "" where one range serves them all


def disagreements(cases: Iterable[Case], results: Results) -> list[Disagreement]:
    """Finds the cases whose declared range a result contradicts.

    `results` must have been judged against these very cases.
    """
    compiled: dict[str, list[tuple[Machine, Result]]] = defaultdict(list)
    for run in results.runs:
        for result in run.results:
            if result.tells_of_bug:
                compiled[result.subject].append((run.machine, result))
    found = []
    for case in cases:
        measured = compiled[case.id]
        against = [(m, r) for m, r in measured if r.verdict in (Verdict.FIXED, Verdict.REGRESSED)]
        if against:
            found.append(Disagreement(case, tuple(against), _edits(case.declared, measured)))
    return found


def _edits(declared: Regression, measured: list[tuple[Machine, Result]]) -> dict[str, str]:
    by_device: dict[str, dict[str, bool]] = defaultdict(dict)
    for machine, result in measured:
        if declared.hardware is None or declared.hardware.is_like(machine, result.device):
            is_emulated = machine.is_emulated and result.device == "cuda"
            shown = by_device["emulated cuda" if is_emulated else result.device]
            build = machine.torch.partition("+")[0]
            shown[build] = shown.get(build, False) or result.verdict.shows_bug
    together = {build: bug for shown in by_device.values() for build, bug in shown.items()}
    is_shared = declared.on("cuda") is declared
    if is_shared and all(shown.items() <= together.items() for shown in by_device.values()):
        return {"": as_source(amended(declared, together))}
    return {
        device: as_source(amended(declared.on(device.removeprefix("emulated ")), shown))
        for device, shown in by_device.items()
    }
