"""This module gathers what each case can be found by."""

import ast
import re
import signal
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from relapse.model.case import Case
from relapse.model.failure import Failure
from relapse.model.parsing import parse
from relapse.model.program import Subject
from relapse.model.results import Results
from relapse.model.signatures import Raises
from relapse.source import syntax
from relapse.storage import merging
from relapse.storage import results as store
from relapse.workflows import suite
from relapse.workflows.listing.search import Clues, terms_in
from relapse.workflows.ranking.ingredients import CHAIN
from relapse.workflows.ranking.triggers import trigger_of


def stored_for(cases: Sequence[Case]) -> Results:
    """Returns what the cases' own suites have measured. Only the files of these cases are read."""
    files: dict[Path, None] = {}
    for case in cases:
        current = suite.root_of(case.module) / store.CURRENT
        folder = store.folder_for(current)
        files[store.file_for(Subject.of(case), folder) if folder else current] = None
    return merging.merged([store.read(file) for file in files if file.is_file()])


def clues_of(subjects: Iterable[Subject], cases: Iterable[Case], stored: Results) -> list[Clues]:
    at_hand = {case.id: case for case in cases}
    failures: dict[str, dict[Failure, None]] = defaultdict(dict)
    for result in (result for run in stored.runs for result in run.results):
        if result.failure:
            failures[result.subject][result.failure] = None
    return [_clues(s, at_hand.get(s.id), [*failures[s.id]]) for s in subjects]


def _clues(subject: Subject, case: Case | None, failures: list[Failure]) -> Clues:
    numbers, more = [subject.issue], [subject.area, subject.layer, subject.form]
    # Every wrong value is worded alike, so such a line tells no case from another.
    lines = [subject.title, *(str(failure) for failure in failures if failure.kind != "mismatch")]
    for failure in failures:
        more += [failure.name, failure.kind, *failure.wrappers, failure.message, failure.where]
        if failure.kind == "signal":
            with suppress(KeyError):  # as a shell says it: "Segmentation fault (core dumped)"
                lines.append(signal.strsignal(signal.Signals[failure.name]) or subject.title)
    if case:
        declared, repro = case.declared, parse(case.repro.read_bytes())
        numbers += [*declared.numbers, declared.fix, *declared.duplicates]
        errors = (f"{s.type} {s.pattern}" for s in declared.signatures if isinstance(s, Raises))
        more += [re.sub(r"\\\w", " ", error) for error in errors]
        more += [ast.get_docstring(repro) or "", *declared.workarounds]
        more += [name for name in trigger_of(case, repro) if CHAIN not in name]
        more += sorted(syntax.mentions(repro))
    # The name of a user's program goes in by its parts, or it would be taken for a path.
    named = terms_in([subject.title, *subject.name.split("/")], joining=True)
    return Clues(
        tuple(dict.fromkeys(filter(None, numbers))),
        tuple(dict.fromkeys(lines)),
        named,
        terms_in([named, *lines, *more]),
    )
