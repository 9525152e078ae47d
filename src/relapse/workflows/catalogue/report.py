"""This module writes the catalogue: what each case declares, and how much of that was measured."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from relapse.model.case import DEVICES, Case, Regression
from relapse.model.machine import Needs
from relapse.model.program import Program
from relapse.model.ranges import on_cuda_in_words
from relapse.model.results import Results
from relapse.model.signatures import FailedClaim, Hang, Mismatch, Raises, Signal, Signature
from relapse.model.verdict import Verdict
from relapse.model.versions import Releases, Version
from relapse.storage.digests import digest_of
from relapse.workflows.matrix.grid import grid_of
from relapse.workflows.shared import markup

MARK = "`relapse catalogue` writes this page"  # tells the page from one of the user's own
_INTRODUCTION = f"""\
{MARK} from the cases and from `results/current.d`. Layers and
descriptions are model-labelled; outcomes are measured.

- Under each **report** are its repro and the layer at fault.
- **Affected** is the range that the case declares. An edge marked *inferred* is not among the
  builds that the case ran on, and comes from the report or from the fix. A pull request named as
  the *fix* need not be in any release yet.
- The small print names the builds that the case ran on, for each device. Any other build, and a
  device marked *inferred*, is taken to behave like them.
- A range *on CUDA* says how it is known: measured, [emulated](emulation.md), or taken from the CPU
  or the report.
- A case is of **high impact** if the page that it links to shows that the bug hurt a release, a
  named project or a named model.
- Each **workaround** is one of the case's controls, and is tested with it."""

# GitHub's page has room for one wide column and two narrow ones.
_HEADINGS = ("Report", "Symptom", "Affected")
_EMULATED = "emulated"  # in the place of a device
_PULLS = "https://github.com/pytorch/pytorch/pull"


@dataclass(frozen=True)
class _Section:
    title: str
    lead: str
    takes: Callable[[Regression], bool]


# A case goes to the first section that takes it.
_SECTIONS = (
    _Section(
        "Wrong results with no error",
        "The program runs to its end, and something in it differs from eager.",
        lambda declared: declared.silent,
    ),
    _Section(
        "Errors, crashes and hangs",
        "The compiled program fails where eager does not.",
        lambda declared: (
            bool(declared.windows)
            and not all(isinstance(s, FailedClaim) for s in declared.signatures)
        ),
    ),
    _Section(
        "Right results, wrong compilation",
        "The values agree with eager, but a claim about the graph or the code does not hold.",
        lambda declared: bool(declared.windows),
    ),
    _Section("Guards", "These have never been seen to fail.", lambda declared: True),
)


def objections(cases: Sequence[Case], results: Results) -> list[str]:
    """Returns where the cases and the results disagree.

    `results` has been judged against `cases`.
    """
    missing = [f"{case.id} has no result" for case in cases if case.id not in results.subjects]
    digests = {v.id: digest_of(Program.of(v)) for case in cases for v in case.variants()}
    stale = dict.fromkeys(
        f"{result.subject} has changed since it ran on {run.machine.torch}"
        for run in results.runs
        for result in run.results
        if digests.get(result.id, result.digest) != result.digest
    )
    doubtful = [
        f"Only an older judge passed {result.id} on {run.machine.torch}, against its range"
        for run in results.runs
        for result in run.results
        if result.is_old_pass and result.verdict is Verdict.FIXED
    ]
    return [*missing, *stale, *doubtful] + [
        f"{cell.deciding.id} is {cell.verdict.value} on {column.label} {cell.deciding.reason}"
        for _, column, cell in grid_of(results).news()
    ]


def page(cases: Sequence[Case], results: Results, repros: str = "../repros") -> str:
    """Returns the catalogue as Markdown. `repros` is the way from the page to that folder."""
    measured: dict[str, dict[str, set[Version]]] = defaultdict(lambda: defaultdict(set))
    for run in results.runs:
        for result in run.results:
            if result.tells_of_bug:
                where = _EMULATED if run.machine.is_emulated else result.device
                measured[result.subject][where].add(run.machine.version)

    members: dict[_Section, list[Case]] = {section: [] for section in _SECTIONS}
    for case in sorted(cases, key=lambda case: (case.area, case.declared.issue or 0, case.id)):
        members[next(s for s in _SECTIONS if s.takes(case.declared))].append(case)
    members = {section: own for section, own in members.items() if own}

    forms = Counter(case.repro for case in cases)
    reports = len({case.declared.issue for case in cases} - {None})
    found = len({case.repro for case in cases if not case.declared.issue})
    findings = f" and {found} findings that have none yet" if found else ""
    lines = ["# Catalogue", "", f"{reports} reports{findings}, in {len(cases)} forms:", ""]
    for section, own in members.items():
        anchor = section.title.lower().replace(",", "").replace(" ", "-")
        lines.append(f"- [{section.title}](#{anchor}): {len(own)}")
    lines += ["", *_totals(cases), "", _INTRODUCTION]
    for section, own in members.items():
        lines += ["", f"## {section.title}", "", section.lead]
        for area, group in groupby(own, lambda case: case.area):
            rows = (_row(case, forms[case.repro], measured[case.id], repros) for case in group)
            lines += ["", f"### {markup.text(area)}", "", *markup.table(_HEADINGS, rows)]
    return "\n".join([*lines, "", "## Builds measured", "", *_builds(results), ""])


def _totals(cases: Sequence[Case]) -> list[str]:
    """Returns a table that counts the suite. Every row but the first counts a case's forms once."""

    def having(quality: Callable[[Case], object]) -> int:
        return len({case.repro for case in cases if quality(case)})

    def is_fixed(case: Case) -> bool:
        windows = case.declared.windows
        return bool(windows) and all(window.fixed_in for window in windows)

    totals = {
        "Distinct bugs, without guards and with duplicates counted once": distinct_bugs(cases),
        "Cases whose report is a pull request": having(lambda case: "/pull/" in case.link),
        "Cases of high impact": having(lambda case: case.declared.impacts),
        "Cases that are regressions": having(
            lambda case: any(window.since for window in case.declared.windows)
        ),
        "Cases that are fixed in a release": having(is_fixed),
        "Of those, cases that name their fix": having(
            lambda case: is_fixed(case) and case.declared.fix
        ),
    }
    return markup.table(("What", "Count"), ((what, str(count)) for what, count in totals.items()))


def distinct_bugs(cases: Sequence[Case]) -> int:
    """Counts the bugs. Cases that `same_bug_as` joins, directly or through others, are one."""
    bugs: list[set[object]] = []
    for case in (case for case in cases if case.declared.windows):
        names: set[object] = {case.repro, *case.declared.numbers, *case.declared.duplicates}
        apart = [bug for bug in bugs if bug.isdisjoint(names)]
        bugs = [*apart, names.union(*(bug for bug in bugs if bug & names))]
    return len(bugs)


def _row(case: Case, forms: int, measured: dict[str, set[Version]], repros: str) -> tuple[str, ...]:
    declared = case.declared
    symptom = markup.prose(case.title)
    if forms > 1:
        symptom += f" Form: {markup.code(case.form)}."
    report = markup.link(str(declared.issue), case.link) if declared.issue else "not filed"
    source = markup.link("repro", f"{repros}/{case.area}/{case.repro.name}")
    return (
        f"{report}<br>{source}<br><sub>{declared.layer}</sub>",
        "<br>".join((symptom, *_remarks(declared))),
        "<br>".join(_affected(case, measured)),
    )


def _affected(case: Case, measured: dict[str, set[Version]]) -> Iterator[str]:
    declared = case.declared
    devices = {variant.device for variant in case.variants()}
    has_own_range = declared.cuda is not None and "cuda" in devices
    if "cpu" in devices or not has_own_range:
        builds = measured["cpu"] if has_own_range else measured["cpu"] | measured["cuda"]
        yield "; ".join(_window(window, declared, builds) for window in declared.windows) or "none"
    if has_own_range:
        yield f"*On CUDA:* {on_cuda_in_words(declared)}"
    if declared.fix:
        yield f"*Fix:* {markup.link(str(declared.fix), f'{_PULLS}/{declared.fix}')}"
    for device in DEVICES:
        if device in devices:
            yield f"<sub>{device.upper()}: {_span(measured[device])}</sub>"
    if measured[_EMULATED]:
        yield f"<sub>Emulated CUDA: {_span(measured[_EMULATED])}</sub>"


def _remarks(declared: Regression) -> Iterator[str]:
    if declared.windows:
        yield f"*Shows as* {' or '.join(dict.fromkeys(map(_symptom, declared.signatures)))}."
    if declared.impacts:
        reasons = (
            markup.link(markup.text(str(impact)), impact.link) for impact in declared.impacts
        )
        yield f"**High impact:** {' '.join(reasons)}"
    for workaround in declared.workarounds:
        yield f"**Workaround:** {markup.prose(workaround)}"
    if declared.disputed:
        yield f"**Disputed:** {markup.prose(declared.disputed)}"
    if flaky := declared.flaky:
        yield f"**Flaky:** {flaky.hits} hits in {flaky.tries} tries on {markup.text(flaky.on)}."
    if declared.cuda and declared.cuda.not_emulated:
        yield f"*Needs a real GPU:* {markup.prose(declared.cuda.not_emulated)}."
    if declared.hardware:
        yield f"**Depends on the hardware:** {markup.prose(declared.hardware.why)}."
    if needs := ", ".join(_needs(declared.needs)):
        yield f"*Needs* {needs}."
    if declared.sources:
        yield f"*Found by a search from* {', '.join(map(str, declared.sources))}."
    if declared.duplicates:
        yield f"*One bug with* {', '.join(map(str, declared.duplicates))}."
    if also := declared.numbers[1:]:
        yield f"*Also reported as* {', '.join(map(str, also))}."


def _symptom(signature: Signature) -> str:
    """Says in a few words how a failure with this signature shows."""
    match signature:
        case Raises():
            return markup.code(signature.type)
        case Mismatch(aspect="raises"):
            return "a result where eager raises"
        case Mismatch(aspect="signed_zero"):
            return "a zero with the wrong sign"
        case Mismatch():
            return f"the wrong {signature.aspect}"
        case Signal():
            return signature.name
        case Hang():
            return "a hang"
        case FailedClaim():
            return f'a failure of the claim "{markup.prose(signature.says)}"'


def _needs(needs: Needs) -> Iterator[str]:
    stated = (
        (needs.torch, "torch {}"),
        (needs.python and markup.code(needs.python), "Python {}"),
        (needs.triton, "Triton"),
        (needs.cpu, "a CPU with {}"),
        (needs.capability, "compute capability {}"),
        (needs.sms, "{} SMs"),
        (needs.gpu_memory_gb, "{:g} GB on the GPU"),
    )
    return (words.format(value) for value, words in stated if value)


def _window(window: Releases, declared: Regression, builds: set[Version]) -> str:
    def edge(version: str) -> str:
        return version if Version.parse(version) in builds else f"{version} (*inferred*)"

    start = edge(window.since) if window.since else f"{edge(declared.measured_from)} or earlier"
    if window.fixed_in:
        return f"from {start}, fixed in {edge(window.fixed_in)}"
    return f"from {start}, **no fix seen**"


def _span(builds: set[Version]) -> str:
    ordered = [str(build) for build in sorted(builds, key=lambda build: build.order)]
    if len(ordered) > 2:
        return f"{len(ordered)} builds, {ordered[0]} to {ordered[-1]}"
    return " and ".join(ordered) or "*inferred*"


def _builds(results: Results) -> list[str]:
    rows = []
    for column in grid_of(results).columns:
        machine = column.run.machine
        hardware = machine.gpu.name if column.device == "cuda" and machine.gpu else machine.cpu
        described = (machine.torch, column.device.upper(), hardware, machine.triton or "")
        counts = (column.ran, column.failing, column.silent)
        rows.append([*map(markup.text, described), *map(str, counts)])
    headings = ("torch", "Device", "Hardware", "Triton", "Forms run", "Failing", "With no error")
    lines = markup.table(headings, rows)
    if old := sum(result.is_unconfirmed for run in results.runs for result in run.results):
        lines += ["", f"An older judge gave {old:,} of the passes. They do not count as measured."]
    return lines
