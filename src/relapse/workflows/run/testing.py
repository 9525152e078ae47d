"""This module runs one test and gives it its verdict, for the pytest plugin and for `matrix`."""

import re
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from relapse.judge.options import Options
from relapse.judge.pool import Pool
from relapse.model.costs.counts import Counts
from relapse.model.errors import RelapseError
from relapse.model.failure import Failure
from relapse.model.machine import Machine
from relapse.model.outcome import Outcome
from relapse.model.program import Program
from relapse.model.results import JUDGE, Result
from relapse.model.verdict import Verdict, verdict_of
from relapse.storage import migrate
from relapse.storage import results as store
from relapse.storage.digests import digest_of
from relapse.workflows import suite


def run_test(program: Program, pool: Pool, options: Options) -> tuple[Result, Outcome]:
    """Runs a test, and returns its result with the outcome that the result rests on."""
    machine, started = pool.machine, time.monotonic()
    digest = digest_under(program, options)
    outcome = pool.judge(program, options)
    verdict, reason = verdict_of(program, outcome, machine)
    unpatched = not (machine.patched or machine.version.development or pool.build.overlay)
    if verdict.passed and unpatched and (elsewhere := _seen_broken(program, machine)):
        verdict = Verdict.SKIPPED
        reason = f"not reproduced here, though this release was measured as broken {elsewhere}"
    result = Result(
        subject=program.subject.id,
        variant=program.variant_name,
        device=program.settings.device or "script",
        role=program.role,
        verdict=verdict,
        reason=reason,
        failure=_without_folders(outcome.failure) if program.variant else outcome.failure,
        tries=outcome.tries,
        seconds=round(time.monotonic() - started, 2),
        digest=digest,
        sources={} if program.variant else outcome.sources,
        judge=JUDGE,
        counts=_lasting_counts(outcome, options),
    )
    return result, outcome


def _lasting_counts(outcome: Outcome, options: Options) -> Counts | None:
    """Returns the counts, unless the time limit chose how far the program got."""
    trace = outcome.trace
    is_cut = trace.was_cut_short or (trace.was_stopped and not options.calls)
    return None if is_cut else outcome.tally.counts


def _without_folders(failure: Failure | None) -> Failure | None:
    """Returns the failure with its file named without a folder.

    A case's result is shared, and must not depend on where the suite lay.
    """
    if not (failure and failure.operator and (frame := failure.operator.frame)):
        return failure
    named = frame._replace(file=Path(frame.file).name)
    return replace(failure, operator=replace(failure.operator, frame=named))


def digest_under(program: Program, options: Options) -> str:
    given = (options.match, options.calls, options.comparison)
    return digest_of(program, *given if given != (None, None, Options().comparison) else ())


def _seen_broken(program: Program, machine: Machine) -> str:
    """Says on what hardware the suite's own results have this very release failing, if they do."""
    if not program.variant or program.role != "compiled":
        return ""
    case = program.variant.case
    path = suite.root_of(case.module) / store.CURRENT
    folder = store.folder_for(path)
    with suppress(RelapseError):  # a suite need not have results
        stored = store.read(store.file_for(program.subject, folder) if folder else path)
        for run in migrate.with_todays_digests(stored, [case]).runs:
            commits = {
                one.commit
                for one in (run.machine, machine)
                if re.fullmatch(r"[0-9a-f]{40}", one.commit)
            }
            if run.machine.version != machine.version or run.machine.patched or len(commits) > 1:
                continue
            if run.machine.is_emulated and not machine.is_emulated:
                continue
            for result in (result for result in run.results if result.id == program.id):
                current = result.digest == digest_of(program)
                if current and result.judged_again(program, run.machine).verdict.shows_bug:
                    gpu = run.machine.gpu if result.device == "cuda" else None
                    return f"on {gpu.name if gpu else f'CPU {run.machine.cpu}'}"
    return ""
