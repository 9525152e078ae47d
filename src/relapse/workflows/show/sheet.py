"""This module gathers all that is known of one case, for the page and for `relapse show`."""

import ast
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from relapse.model.case import Case, Regression, Variant
from relapse.model.parsing import parse
from relapse.model.ranges import on_cuda_in_words
from relapse.source.syntax import defaults_of
from relapse.workflows.listing.advice import Advice, advice_for
from relapse.workflows.show.script import script_of, spelt

_UPSTREAM = "https://github.com/pytorch/pytorch"


@dataclass(frozen=True)
class Fact:
    label: str
    words: str
    link: str = ""
    words_add_to_link: bool = False


@dataclass(frozen=True)
class Contrast:
    """This is a control, as the one change between failing and passing."""

    control: str
    triggers: str
    avoids: str
    workaround: str


@dataclass(frozen=True)
class Sheet:
    devices: tuple[str, ...]
    cause: str  # the rest of the repro's docstring
    facts: tuple[Fact, ...]
    controls: tuple[Contrast, ...]
    advice: tuple[Advice, ...]
    source: str
    scripts: Mapping[str, str]  # by device: the repro, as a script that runs this form there
    arguments: str  # the call that makes the repro this form of the case
    command: str


def sheet_of(case: Case, name: str, forms: Sequence[Case]) -> Sheet:
    """Returns the sheet of a case, which is one of its report's `forms`.

    `name` is what a command takes as its TARGET.
    """
    source = case.repro.read_text(encoding="utf-8-sig", errors="replace")
    repro = parse(source)
    paragraphs = (ast.get_docstring(repro) or "").split("\n\n")[1:]
    devices = tuple(dict.fromkeys(variant.device for variant in case.variants()))
    controls = {v.control_name: v for v in case.variants() if v.role == "control"}
    call = _spelt(case.declared.arguments)
    is_plain = not call and case.declared.function == "run"
    return Sheet(
        devices=devices,
        cause=" ".join(" ".join(p for p in paragraphs if p.strip() != case.link).split()),
        facts=tuple(_facts(case, devices)),
        controls=tuple(_contrast(variant, repro) for variant in controls.values()),
        advice=tuple(advice_for(case, forms)),
        source=source,
        scripts={device: script_of(case, forms, device, source) for device in devices},
        arguments="" if is_plain else f"{case.declared.function}({call})",
        command=shlex.join(["relapse", "check", name]),
    )


def _facts(case: Case, devices: tuple[str, ...]) -> Iterator[Fact]:
    declared = case.declared
    if case.link:
        yield Fact("Report", f"#{declared.issue}" if declared.issue else case.link, case.link)
    for impact in declared.impacts:
        yield Fact("Impact", str(impact), impact.link, words_add_to_link=True)
    for number in filter(None, (*declared.numbers[1:], *declared.duplicates)):
        yield Fact("Same bug", f"#{number}", f"{_UPSTREAM}/issues/{number}")
    for number in declared.sources:
        yield Fact("Found from", f"#{number}", f"{_UPSTREAM}/issues/{number}")
    has_own_range = declared.cuda is not None and "cuda" in devices
    if "cpu" in devices or not has_own_range:
        yield Fact("On CPU" if has_own_range else "Affects", _affected(declared))
    if has_own_range:
        yield Fact("On CUDA", on_cuda_in_words(declared))
    if declared.fix:
        yield Fact("Fix", f"#{declared.fix}", f"{_UPSTREAM}/pull/{declared.fix}")
    elif declared.windows:
        ended = all(window.fixed_in for window in declared.windows)
        yield Fact("Fix", "the pull request is not recorded" if ended else "none is known")
    yield Fact("Layer", declared.layer)
    yield Fact("Runs on", " and ".join(devices))
    if declared.hardware:
        yield Fact("Hardware", declared.hardware.why)
    if flaky := declared.flaky:
        yield Fact("Flaky", f"{flaky.hits} hits in {flaky.tries} tries on {flaky.on}")
    if declared.disputed:
        yield Fact("Disputed", declared.disputed)


def _affected(declared: Regression) -> str:
    windows = (
        f"from {window.since or declared.measured_from + ' or earlier'}, "
        + (f"fixed in {window.fixed_in}" if window.fixed_in else "with no fixed release yet")
        for window in declared.windows
    )
    return "; ".join(windows) or "no build so far: this case is a guard"


def _contrast(variant: Variant, repro: ast.Module) -> Contrast:
    declared, control = variant.case.declared, variant.control
    written: dict[str, str] = {}
    for node in ast.walk(repro):
        if isinstance(node, ast.FunctionDef) and node.name == declared.function:
            written |= {p.arg: ast.unparse(value) for p, value in defaults_of(node.args).items()}
        elif isinstance(node, ast.Call) and ast.unparse(node.func) == "compile":
            written |= {f"compile {k.arg}": ast.unparse(k.value) for k in node.keywords}
    written |= {name: spelt(value) for name, value in declared.arguments.items()}
    before = [f"{name}={written.get(name, '…')}" for name in control.arguments]
    after = [_spelt(control.arguments)] if control.arguments else []
    if control.compile:
        own = (
            f"{name}={written[key]}"
            for name in control.compile
            if (key := f"compile {name}") in written
        )
        before.append(f"compile({', '.join(('…', *own))})")
        after.append(f"compile(…, {_spelt(control.compile)})")
    return Contrast(variant.control_name, ", ".join(before), ", ".join(after), control.workaround)


def _spelt(arguments: Mapping[str, object]) -> str:
    return ", ".join(f"{name}={spelt(value)}" for name, value in arguments.items())
