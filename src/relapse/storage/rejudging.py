"""This module brings stored results in line with what their cases declare today."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from relapse.model.case import Case
from relapse.model.program import Program, Subject
from relapse.model.results import Results, Run, gathered, joined
from relapse.storage import migrate


def judged_again(results: Results, cases: Iterable[Case], *, keep_others: bool = False) -> Results:
    """Gives each stored result the verdict that it has under what `cases` declare.

    The results of scripts stay. Those of any other case go, unless `keep_others`.
    """
    cases = list(cases)
    programs = {v.id: Program.of(v) for case in cases for v in case.variants()}
    described = {program.subject.id: program.subject for program in programs.values()}
    results = migrate.with_todays_digests(_numbered(results, list(described.values())), cases)
    untouched = {
        name
        for name, subject in results.subjects.items()
        if not subject.area or (keep_others and name not in described)
    }

    def again(run: Run) -> Run:
        kept = (
            result.judged_again(programs[result.id], run.machine)
            if result.id in programs
            else result
            for result in run.results
            if result.id in programs or result.subject in untouched
        )
        return replace(run, results=tuple(kept))

    return gathered({**results.subjects, **described}, map(again, results.runs))


def _numbered(results: Results, subjects: Sequence[Subject]) -> Results:
    """Moves a finding's results to the name that it got with its report's number."""
    now = {s.former_id: s for s in subjects if s.issue}
    moved = {old: now[old] for old, s in results.subjects.items() if old in now and not s.issue}
    if not moved:
        return results

    def renamed(run: Run) -> Run:
        own = (
            replace(r, subject=moved[r.subject].id) if r.subject in moved else r
            for r in run.results
        )
        return joined([replace(run, results=tuple(own))])

    return gathered(
        {**results.subjects, **{s.id: s for s in moved.values()}}, map(renamed, results.runs)
    )
