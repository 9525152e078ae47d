"""Is this bug in this build? One answer for a case or a script alike."""

import ast
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from relapse.execution.runner import Runner
from relapse.model.case import Case, Variant
from relapse.model.errors import CannotTell, RelapseError
from relapse.model.finding import Answer, Finding
from relapse.model.machine import Build
from relapse.workflows import suite
from relapse.workflows.cases import observe
from relapse.workflows.options import Options
from relapse.workflows.scripts import Script, judge_script, matches

MAX_SCRIPT_BYTES = 2**20


@dataclass(frozen=True)
class Report:
    """The forms of one report in a suite."""

    cases: tuple[Case, ...]


Target = Report | Script


def resolve(text: str, arguments: Sequence[str] = ()) -> Target:
    """TARGET as typed: a case's number or name, the path of its test module, or any script."""
    path = Path(text)
    if not path.is_file():
        if path.suffix == ".py" or path.is_dir():
            raise RelapseError(f"{text} is not a file. Give a script's path, or a case's number.")
        cases = suite.find(text)
    elif path.name.startswith("test_") and suite.MODULES.as_posix() in path.resolve().as_posix():
        cases = suite.load_module(path.resolve())
    else:
        parse_script(path)
        return Script(path, tuple(arguments))
    if arguments:
        raise RelapseError(
            f"{text} is a case, and takes no script arguments: {' '.join(arguments)}"
        )
    return Report(tuple(cases))


def parse_script(path: Path) -> ast.Module:
    if path.stat().st_size > MAX_SCRIPT_BYTES:
        raise RelapseError(f"{path} is over the limit of 1 MiB for a script. Move its data out.")
    try:
        return ast.parse(path.read_bytes(), path)
    except (SyntaxError, ValueError) as error:
        raise RelapseError(f"{path} does not parse as Python: {error}. Mend that first.") from None


def name_of(target: Target) -> str:
    return str(target.path) if isinstance(target, Script) else target.cases[0].name


def digest_of(target: Target) -> str:
    """Changes when the target's files or arguments do."""
    if isinstance(target, Script):
        content = target.path.read_bytes() + repr(target.arguments).encode()
    else:
        content = repr([(case.digest, case.declared.signatures) for case in target.cases]).encode()
    return hashlib.sha256(content).hexdigest()[:12]


def runner_for(target: Target, build: Build, env: Mapping[str, str] | None = None) -> Runner:
    """A script gets new interpreters. One case is too little work to repay a warm-up."""
    isolation = "spawn" if isinstance(target, Script) else "fork"
    return Runner(build, isolation=isolation, warm_up=False, env=env)  # type: ignore[arg-type]


def check(target: Target, runner: Runner, options: Options) -> Finding:
    """Declared ranges play no part: a case's bug is present if any of its signatures shows."""
    try:
        if isinstance(target, Script):
            return judge_script(target, runner, options)
        return _check_report(target, runner, options)
    except CannotTell as error:  # the build does not import
        return Finding(Answer.UNTESTABLE, str(error), tries=0)


def compiled_variants(report: Report, device: str | None) -> list[Variant]:
    variants = [v for case in report.cases for v in case.variants() if v.role == "compiled"]
    if chosen := [variant for variant in variants if device in (None, variant.device)]:
        return chosen
    raise CannotTell(f"{name_of(report)} has no form for {device}")


def _check_report(report: Report, runner: Runner, options: Options) -> Finding:
    ran: list[Finding] = []
    skipped = []
    for variant in compiled_variants(report, options.device):
        decided = any(finding.answer is Answer.PRESENT for finding in ran)
        if decided and not variant.why_skipped(runner.machine):
            continue
        finding = check_variant(variant, runner, options)
        if finding.skipped:
            skipped.append(f"{variant.case.form}[{variant.name}] {finding.reason}")
        else:
            ran.append(finding)
    if not ran:
        return Finding(Answer.UNTESTABLE, "; ".join(skipped), tries=0)
    weight = {Answer.PRESENT: 2, Answer.UNTESTABLE: 1, Answer.ABSENT: 0}
    deciding = max(ran, key=lambda finding: (weight[finding.answer], finding.tries))
    return replace(deciding, notes=tuple(skipped))


def check_variant(variant: Variant, runner: Runner, options: Options) -> Finding:
    seen = observe(variant, runner, options)
    if seen.skipped:
        return Finding(Answer.UNTESTABLE, f"skipped: {seen.skipped}", tries=0, skipped=True)
    declared, failure = variant.case.declared, seen.failure
    if seen.invalid:
        answer, reason = Answer.UNTESTABLE, seen.invalid
    elif failure is None:
        answer = Answer.ABSENT
        reason = (
            f"not seen in {seen.tries} tries" if seen.tries > 1 else "compiled agrees with eager"
        )
    elif (
        matches(options.match, failure, seen.output)
        if options.match
        else any(signature.matches(failure) for signature in declared.signatures)
    ):
        answer, reason = Answer.PRESENT, str(failure)
    else:
        answer, reason = Answer.UNTESTABLE, f"it fails with another signature: {failure}"
    return Finding(answer, reason, failure, seen.tries, output=seen.output)
