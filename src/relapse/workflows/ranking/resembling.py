"""This module finds the cases that a failure closely matches. As a rule there is none.

A wrong case sends its reader astray, so the case must fail in the same way, the program must have
all that is known to set it off, and it must have that where the case does: in the compiled code.
"""

import ast
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from relapse.judge.bug import matches_loosely
from relapse.model.case import Case
from relapse.model.entries import Entry
from relapse.model.failure import Failure
from relapse.model.machine import Machine
from relapse.model.parsing import parse
from relapse.model.signatures import Mismatch
from relapse.workflows import suite
from relapse.workflows.ranking import reach
from relapse.workflows.ranking.ingredients import (
    BACKWARD,
    CHAIN,
    DYNAMIC,
    is_rare,
    is_telling,
    named,
)
from relapse.workflows.ranking.similar import Resemblance, may_be_in, scored
from relapse.workflows.ranking.triggers import ingredients_of

_MOST = 3
_KERNELS = ("inductor", "decompositions")  # the layers that make them
_STARK = ("0", "nan", "inf", "-inf")
_LEAST_SCORE = 0.35  # for a failure that has no message to know it by
_LEAD = 0.1  # by which the nearest such case must be ahead of another report


@dataclass
class _Makings:
    """This holds the ingredients of a failing program."""

    compiled: set[str] = field(default_factory=set)  # of the code that was compiled
    anywhere: set[str] = field(default_factory=set)


def similar_cases(
    entry: Entry, failure: Failure, layer: str | None = None, machine: Machine | None = None
) -> tuple[Resemblance, ...]:
    """Returns the installed cases that match closely, in any layer unless one is given.

    A case that does not load must not cost the answer.
    """
    return nearest(suite.installed(lenient=True), Path(entry.path), failure, layer, machine)


def nearest(
    cases: Sequence[Case],
    source: Path,
    failure: Failure,
    layer: str | None,
    machine: Machine | None = None,
) -> tuple[Resemblance, ...]:
    """Returns the cases that match closely, the nearest first.

    A message can name a bug. A wrong value or a signal cannot, so the programs must be alike.
    """
    ours, has_message = _makings_of(source, failure), failure.kind == "exception"

    def as_compared(case: Case) -> dict[str, float]:
        """Gives what the program has, less what the case compiles and the program does not."""
        repro = parse(case.repro.read_bytes())
        misplaced = ingredients_of(repro, reach.compiled_code(repro)) - ours.compiled
        return dict.fromkeys(ours.anywhere - misplaced, 1)

    fitting = [
        case
        for case in cases
        if any(matches_loosely(signature, failure) for signature in case.declared.signatures)
        # By name, since a clone and an install each have a copy of the target's own case.
        if case.repro.parts[-3:] != source.parts[-3:]
        if has_message or (layer in (None, case.declared.layer))
        if has_message or machine is None or may_be_in(case, machine)
    ]
    found: dict[str, Resemblance] = {}
    for near in scored(cases, {case.id: as_compared(case) for case in fitting}):
        if has_message:
            is_only = len({case.name for case in fitting}) == 1
            is_close = _has_trigger(near) or (is_only and not ours.compiled)
        else:
            is_close = _explains(near, failure, layer)
        if is_close:
            found.setdefault(near.case.name, replace(near, same_signature=has_message))
    close = tuple(found.values())[:_MOST]
    is_tied = len(close) > 1 and close[1].score > close[0].score - _LEAD
    return () if is_tied and not has_message else close


def _has_trigger(near: Resemblance) -> bool:
    """Says whether the program has enough of a case's trigger for the same message to settle it.

    Shapes can become dynamic with no sign of that in the source.
    """
    telling = [name for name in near.essential if is_telling(name) and name != DYNAMIC]
    return not telling or 2 * sum(name in near.missing for name in telling) < len(telling)


def _explains(near: Resemblance, failure: Failure, layer: str | None) -> bool:
    """Says whether a case would account for a failure that has no message."""
    if {*near.missing} - {DYNAMIC} or near.score < _LEAST_SCORE:
        return False
    its_layer, operator = near.case.declared.layer, failure.operator
    clues = set(filter(is_rare, near.shared))
    if operator is None:  # lockstep would have placed a wrong value that a kernel gave
        fits_layer = its_layer not in _KERNELS or failure.name != "value" or layer is not None
        return fits_layer and not clues.isdisjoint(near.essential)
    blamed = map(named, (operator.name, *(() if operator.isolated else operator.nearby)))
    at_fault = {name for name in blamed if is_telling(name) and name in near.shared}
    # An operator can go wrong in many ways, so something else must be alike too.
    is_same_way = failure.name != "value" or _gives_the_same(near.case, failure)
    others = {clue for clue in clues if any(is_rare(p) for p in {*clue.split(CHAIN)} - at_fault)}
    return its_layer != "dynamo" and bool(at_fault) and bool(is_same_way or others)


def _gives_the_same(case: Case, failure: Failure) -> bool:
    """Says whether both give a value that no rounding or scaling would, such as NaN."""
    pinned = (s.compiled for s in case.declared.signatures if isinstance(s, Mismatch))
    return failure.actual in _STARK and failure.actual in map(str, pinned)


def _makings_of(source: Path, failure: Failure) -> _Makings:
    """Reads the program's first file, and the function at which the failure was placed."""
    found, operator = _Makings(), failure.operator
    if operator:
        found.compiled |= {named(name) for name in (operator.name, *operator.nearby)}
    if (operator and operator.backward) or "gradient" in failure.roles:
        found.compiled.add(BACKWARD)
    frame = operator.frame if operator else failure.site
    if frame and (tree := _parsed(Path(frame.file))):
        found.compiled |= ingredients_of(tree, reach.code_at(tree, frame.line))
    if tree := _parsed(source):
        found.compiled |= ingredients_of(tree, reach.compiled_code(tree, failure.function))
        found.anywhere |= ingredients_of(tree, [tree])
        texts = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
        found.anywhere |= {"cuda" for text in texts if str(text).partition(":")[0] == "cuda"}
    found.anywhere |= found.compiled
    return found


def _parsed(file: Path) -> ast.Module | None:
    with suppress(OSError, SyntaxError, ValueError):
        return parse(file.read_bytes()) if file.suffix == ".py" else None
    return None
