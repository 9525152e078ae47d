"""This module finds a case by its number, a few words or a pasted error.

The page's search.js is a copy.
"""

import ast
import math
import re
import signal
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from relapse.model.case import Case
from relapse.model.failure import Failure
from relapse.model.parsing import parse
from relapse.model.program import Subject
from relapse.model.results import Results
from relapse.model.signatures import Raises
from relapse.storage import merging
from relapse.storage import results as store
from relapse.workflows import suite
from relapse.workflows.ranking.ingredients import CHAIN
from relapse.workflows.ranking.triggers import trigger_of

REFERENCE = re.compile(r"(\S*?(?:#|issues/|pull/))?(\d+)(?:[/#?]\S*)?")
# Addresses, paths, what is stored in their place, and the module of an exception's type.
_INCIDENTAL = re.compile(
    r"0x\w+|(?:/[^\s/]+){2,}|<(?:address|path|name)>|\b(?:\w+\.)+(?=[A-Z]\w*:)"
)
_SURE, _NEAR = 0.8, 0.6


@dataclass(frozen=True)
class Clues:
    """Holds what one case can be found by."""

    numbers: tuple[int, ...]  # its own report first
    lines: tuple[str, ...]  # the title and each error's headline, which a query may hold whole
    text: str  # all else, as words


@dataclass(frozen=True)
class Hit:
    index: int
    line: str  # the line of the case that the query is most like
    sure: bool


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
    reasons: dict[str, dict[str, None]] = defaultdict(dict)
    for result in (result for run in stored.runs for result in run.results):
        reasons[result.subject][result.reason] = None
        if result.failure:
            failures[result.subject][result.failure] = None
    return [_clues(s, at_hand.get(s.id), [*failures[s.id]], [*reasons[s.id]]) for s in subjects]


def _clues(subject: Subject, case: Case | None, failures: list[Failure], more: list[str]) -> Clues:
    numbers = [subject.issue]
    lines = [subject.title, *map(str, failures)]
    for failure in failures:
        more += [*failure.wrappers, failure.message, failure.where]
        if failure.kind == "signal":
            with suppress(KeyError):  # as a shell says it: "Segmentation fault (core dumped)"
                lines.append(signal.strsignal(signal.Signals[failure.name]) or "")
    if case:
        declared, repro = case.declared, parse(case.repro.read_bytes())
        numbers += [*declared.numbers, declared.fix, *declared.duplicates]
        errors = (f"{s.type} {s.pattern}" for s in declared.signatures if isinstance(s, Raises))
        more += [re.sub(r"\\\w", " ", error) for error in errors]
        more += [ast.get_docstring(repro) or "", *declared.workarounds]
        more += [name for name in trigger_of(case, repro) if CHAIN not in name]
    # The name goes in by its parts, or it would be taken for a path.
    text = " ".join((*subject.id.split("/"), subject.layer, *lines, *more))
    return Clues(
        tuple(dict.fromkeys(filter(None, numbers))),
        tuple(dict.fromkeys(filter(None, lines))),
        " ".join(_words(text)),
    )


def search(query: str, clues: Sequence[Clues]) -> list[Hit]:
    """Returns the hits, the best first.

    A hit has all of the query's words, or the query has one of its lines.

    Where no case is like that, those that come near are given, and are not `sure`.
    """
    if reference := REFERENCE.fullmatch(query.strip()):
        number = int(reference[2])
        places = sorted(
            (c.numbers.index(number), i) for i, c in enumerate(clues) if number in c.numbers
        )
        if places or reference[1]:
            return [Hit(index, f"#{number}", sure=True) for _, index in places]
    words = _words(query)
    # The numbers in an error are those of someone else's shapes.
    telling = [word for word in words if not word.isdigit()] or words
    rarity = {
        word: math.log((len(clues) + 2) / (sum(word in one.text for one in clues) + 1))
        for word in telling
    }
    scored = []
    for index, one in enumerate(clues if words else ()):
        had = sum(rarity[word] for word in telling if word in one.text) / sum(rarity.values())
        held, line = max(((_share(line, words), line) for line in one.lines), default=(0, ""))
        sure = all(word in one.text for word in telling) or held >= _SURE
        if sure or max(had, held) >= _NEAR:
            scored.append((round(had + held, 6), Hit(index, line, sure)))
    hits = [hit for _, hit in sorted(scored, key=lambda pair: -pair[0])]
    return [hit for hit in hits if hit.sure] or hits


def _words(text: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"\w+", _INCIDENTAL.sub(" ", text).lower())))


def _share(line: str, words: list[str]) -> float:
    """Returns the share of the line's letters that are in these words.

    A number counts as at most three.
    """
    sizes = {word: len(word[:3] if word.isdigit() else word) for word in _words(line)}
    return sum(sizes.get(word, 0) for word in words) / max(sum(sizes.values()), 1)
