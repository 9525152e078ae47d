"""Cases in the suite that fail in the same way, or in a like way with like ingredients."""

import ast
import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from relapse.model.case import Case
from relapse.model.entries import Entry
from relapse.model.errors import RelapseError
from relapse.model.failure import Failure
from relapse.model.signatures import Mismatch, Raises, Signature
from relapse.workflows import suite

_MOST = 3
_LEAST_OVERLAP = 0.3


@dataclass(frozen=True)
class Neighbour:
    case: Case
    same_signature: bool
    shared: tuple[str, ...]  # the telling names that both programs use, the rarest first


def similar_cases(
    entry: Entry, failure: Failure, layer: str | None = None
) -> tuple[Neighbour, ...]:
    """In any layer, unless one is given."""
    cases = []
    for root in dict.fromkeys((suite.default_root(), suite.bundled_root())):
        with suppress(RelapseError):  # a private case that does not load must not cost the answer
            cases += suite.load(root)
    return nearest(cases, Path(entry.path), failure, layer)


def nearest(
    cases: Sequence[Case], source: Path, failure: Failure, layer: str | None
) -> tuple[Neighbour, ...]:
    """A message can name a bug. A wrong value or a signal cannot, so the programs must be alike."""
    names = {case.repro: _names_in(case.repro) for case in cases}
    uses = Counter(name for own in names.values() for name in own)
    rarity = {name: math.log((len(names) + 1) / count) for name, count in uses.items()}
    # A whole model shares something with every case, so the operators at the fault speak for it.
    at_fault = failure.operator.name if failure.operator and failure.operator.isolated else ""
    ours = {*failure.operator.nearby} if failure.operator else set()
    if source.suffix == ".py" and not (layer is None and (at_fault or failure.graph)):
        ours |= _names_in(source)

    scored: dict[str, tuple[tuple[bool, float], Neighbour]] = {}
    for case in cases:
        signatures = [s for s in case.declared.signatures if _is_of_kind(s, failure)]
        # By name, since a clone and an install each have a copy of the target's own case.
        if case.repro.parts[-3:] == source.parts[-3:] or not signatures:
            continue
        shared = sorted(ours & names[case.repro], key=lambda name: (-rarity[name], name))
        weight = sum(rarity[name] for name in names[case.repro])
        overlap = sum(rarity[name] for name in shared) / weight if weight else 0
        same = any(isinstance(s, Raises) and s.matches(failure) for s in signatures)
        if at_fault and layer is None and at_fault not in names[case.repro]:
            continue
        if failure.graph and case.declared.layer == "dynamo":  # the graph itself was right
            continue
        if same or (overlap >= _LEAST_OVERLAP and layer in (None, case.declared.layer)):
            telling = tuple(name for name in shared if uses[name] <= max(len(names) / 10, 2))
            scored.setdefault(case.name, ((same, overlap), Neighbour(case, same, telling[:4])))
    ranked = sorted(scored.values(), key=lambda pair: pair[0], reverse=True)
    return tuple(neighbour for _, neighbour in ranked[:_MOST])


def _is_of_kind(signature: Signature, failure: Failure) -> bool:
    if isinstance(signature, Raises):
        return failure.kind == "exception" and signature.type in (failure.name, *failure.wrappers)
    if isinstance(signature, Mismatch):
        return failure.kind == "mismatch" and signature.aspect == failure.name
    return signature.matches(failure)


def _names_in(source: Path) -> set[str]:
    """Attributes, which is how a program names ops, modules and dtypes."""
    tree = ast.parse(source.read_bytes())
    return {node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
