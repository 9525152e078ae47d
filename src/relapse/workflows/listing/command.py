"""This module is the command `relapse list`."""

import difflib
from collections import Counter, defaultdict
from dataclasses import asdict, dataclass, field, replace
from typing import Annotated, Any

import typer

from relapse.builds.provider import provide
from relapse.model.case import DEVICES, Case
from relapse.model.errors import RelapseError
from relapse.model.machine import Machine
from relapse.model.program import Subject
from relapse.model.results import Results
from relapse.model.text import counted
from relapse.process.runner import Runner
from relapse.workflows import suite
from relapse.workflows.listing import advice, lookup
from relapse.workflows.listing.device_kinds import DeviceKind
from relapse.workflows.listing.search import search
from relapse.workflows.ranking import for_flag, similar
from relapse.workflows.ranking.ingredients import of_operator
from relapse.workflows.ranking.triggers import ESSENTIAL
from relapse.workflows.shared import flags
from relapse.workflows.shared.output import print_json, progress, show

_TOP = 10


@dataclass(frozen=True)
class _ListedCase:
    case: Case
    why: str = ""
    more: dict[str, Any] = field(default_factory=dict)  # for --json
    advice: tuple[str, ...] = ()


@flags.shared(without=for_flag.UNUSED)
def command(
    program: for_flag.For = None,
    operator: Annotated[
        str | None, typer.Option("--op", metavar="NAME", help="Only cases that use this operator.")
    ] = None,
    error: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Only cases that fail with such a message.")
    ] = None,
    top: Annotated[
        int | None, typer.Option(min=1, metavar="N", help=f"Only the first N; {_TOP} with --for.")
    ] = None,
    device: flags.Device = None,
    silent: Annotated[
        bool, typer.Option("--silent", help="Only wrong results with no error.")
    ] = False,
    high_impact: Annotated[
        bool,
        typer.Option("--high-impact", help="Only bugs that hurt a release, a project or a model."),
    ] = False,
    as_json: flags.Json = False,
    *,
    judging: flags.Judging,
    building: flags.Building,
) -> None:
    """Show the cases, and what each declares about this build."""
    cases = suite.installed()
    try:
        stored = lookup.stored_for(cases)
    except RelapseError as trouble:
        progress(f"What was measured is left out. {trouble}")
        stored = Results()
    found = [] if operator is None else [_using(operator, cases)]
    found += [] if error is None else [_failing_with(error, cases, stored)]
    variables = {} if program is None else judging.variables
    with provide(building.spec) as built, Runner(built, isolation="spawn", env=variables) as runner:
        machine = runner.machine
        if program is not None:
            found.append(
                _nearest(for_flag.traced(program, runner, judging), cases, machine, device)
            )

    # The last search gives the order, and the others narrow it down.
    rows = [
        row
        for row in (found[-1] if found else map(_ListedCase, cases))
        if _statuses(row.case, machine, device) and (row.case.declared.silent or not silent)
        if row.case.declared.impacts or not high_impact
    ]
    for other in found[:-1]:
        wanted = {row.case.id for row in other}
        rows = [row for row in rows if row.case.id in wanted]
    if program is not None:  # a report's forms would crowd out the others
        best = {row.case.name: row for row in reversed(rows)}
        rows = [row for row in rows if best[row.case.name] is row]
    shown = rows[: top or (_TOP if program is not None and not as_json else None)]

    measured = _measured(stored, machine)

    def advice_on(case: Case) -> list[str]:
        return [*advice.lines(advice.advice_for(case, cases), [*_statuses(case, machine, device)])]

    if as_json:
        listed = [
            {
                **asdict(Subject.of(row.case)),
                "silent": row.case.declared.silent,
                "impact": list(map(asdict, row.case.declared.impacts)),
                "status": _statuses(row.case, machine, device),
                "cuda_source": _source(row.case) or None,
                "measured": [kind.value for kind in measured[row.case.id]],
                "advice": advice_on(row.case),
                **({"why": row.why, **row.more} if found else {}),
            }
            for row in shown
        ]
        print_json(machine=machine, cases=listed, **({"note": similar.CAVEAT} if program else {}))
        return
    progress(str(machine))
    if error is not None:
        shown = [replace(row, advice=tuple(advice_on(row.case))) for row in shown]
    if high_impact and not found:
        shown = [replace(row, why=" ".join(map(str, row.case.declared.impacts))) for row in shown]
    _print_table(shown, Counter(case.name for case in cases), machine, device, measured)
    if len(shown) < len(rows):
        print(f"The first {len(shown)} of {len(rows)}; --top N shows more.")
    else:
        reports = {row.case.declared.issue or row.case.name for row in rows}
        print(f"{counted(len(reports), 'report')}, in {counted(len(rows), 'form')}")
    if program is not None:
        print(similar.CAVEAT)


def _print_table(
    rows: list[_ListedCase],
    forms: Counter[str],
    machine: Machine,
    device: str | None,
    measured: dict[str, list[DeviceKind]],
) -> None:
    names = [
        f"{r.case.name}::{r.case.form}" if forms[r.case.name] > 1 else r.case.name for r in rows
    ]
    width = max(map(len, names), default=0)
    ran = {
        row.case.id: ",".join(p.value for p in measured[row.case.id]) or "nowhere" for row in rows
    }
    ran_width = max(map(len, ("measured", *ran.values())))
    if rows:
        print(
            f"{'case':{width}}  {'cpu':8} {'cuda':8} {'source':8} {'measured':{ran_width}} symptom"
        )
    for name, row in zip(names, rows, strict=True):
        case, statuses = row.case, _statuses(row.case, machine, device)
        cells = " ".join(f"{statuses.get(device, '-'):8}" for device in DEVICES)
        cells += f" {_source(case) or '-':8} {ran[case.id]:{ran_width}}"
        mark = "[silent] " if case.declared.silent else ""
        print(f"{name:{width}}  {cells} {mark}{case.title}")
        if row.why:
            show(f"    {row.why}", *(f"    try: {line}" for line in row.advice))


def _measured(stored: Results, machine: Machine) -> dict[str, list[DeviceKind]]:
    """Returns, by case, where the suite's results have an answer for this version of torch."""
    kinds: dict[str, set[DeviceKind]] = defaultdict(set)
    for run in (run for run in stored.runs if run.machine.version == machine.version):
        for result in (result for result in run.results if result.tells_of_bug):
            kinds[result.subject].add(DeviceKind.of(run.machine, result.device))
    return defaultdict(
        list, {case: [p for p in DeviceKind if p in own] for case, own in kinds.items()}
    )


def _source(case: Case) -> str:
    """Names how the range on CUDA is known, if the case says."""
    on_cuda = any(variant.device == "cuda" for variant in case.variants())
    return case.declared.cuda.source if on_cuda and case.declared.cuda else ""


def _statuses(case: Case, machine: Machine, device: str | None) -> dict[str, str]:
    def status(on: str) -> str:
        return case.declared.status(machine, on).value if case.declared.windows else "guard"

    return {v.device: status(v.device) for v in case.variants() if device in (None, v.device)}


def _nearest(
    ours: dict[str, float], cases: list[Case], machine: Machine, device: str | None
) -> list[_ListedCase]:
    return [
        _ListedCase(near.case, near.why, for_flag.to_json(near))
        for near in similar.ranked(cases, ours)
        if near.is_worth_listing and similar.may_be_in(near.case, machine, device)
    ]


def _using(operator: str, cases: list[Case]) -> list[_ListedCase]:
    """Returns the cases that use an operator.

    It may have any spelling: `cumsum`, `torch.cumsum`, `aten::cumsum` or `aten.cumsum.default`.
    """
    steps = operator.replace("::", ".").split(".")
    name, _ = of_operator(steps[steps.index("aten") + 1] if "aten" in steps[:-1] else steps[-1])
    if not name:
        raise RelapseError(
            f"--op {operator!r} fits every case. Name an operator, as in --op cumsum."
        )
    triggers = similar.triggers(cases)
    weighed = [(t[name], case) for case, t in zip(cases, triggers, strict=True) if name in t]
    if not weighed:
        close = difflib.get_close_matches(name, {n for trigger in triggers for n in trigger})
        progress(f"No case uses {name}." + (f" Try {' or '.join(close)}." if close else ""))
    return [
        _ListedCase(
            case,
            f"{name} is part of its trigger" if weight >= ESSENTIAL else f"its repro uses {name}",
        )
        for weight, case in sorted(weighed, key=lambda pair: -pair[0])
    ]


def _failing_with(error: str, cases: list[Case], stored: Results) -> list[_ListedCase]:
    hits = search(error, lookup.clues_of(map(Subject.of, cases), cases, stored))
    if not hits:
        progress("No case fails like that. Try the line that names the exception, or fewer words.")
    elif not hits[0].sure:
        progress("No case matches. These only resemble it, and may well be other bugs.")
    return [
        _ListedCase(cases[hit.index], f"{'matches' if hit.sure else 'only resembles'}: {hit.line}")
        for hit in hits
    ]
