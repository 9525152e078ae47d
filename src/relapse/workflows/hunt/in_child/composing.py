"""This module puts programs together, one line at a time, from fragments that eager accepts.

It is asked on the CPU, since on a GPU one index out of range would fail every line after it.
"""

import random
import re
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import accumulate, takewhile
from typing import Any

import torch

from relapse.workflows.hunt.in_child import operands
from relapse.workflows.hunt.mixtures import HOLES, Fragment, Line, Mixture, lines_that_make
from relapse.workflows.hunt.tasks import Compose
from relapse.workflows.vary.in_child.definedness import Definedness

_LENGTHS = (1, 2, 2, 3, 3, 4, 6, 8)
_ROLES = ("view", "mutation", "consumer", "consumer", "consumer")
_FRAGMENTS_TRIED = 10  # for each line
_FILLINGS_TRIED = 12  # for each fragment
_MOST_ELEMENTS = 2**14


def perform(task: Compose) -> list[Mixture]:
    warnings.simplefilter("ignore")
    composer = _Composer(task)
    mixtures = (composer.mixture() for _ in range(task.count))
    return [mixture.on(task.device) for mixture in mixtures if mixture]


def values_of(inputs: Mapping[str, str]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    _run("\n".join(lines_that_make(inputs)), values)
    return values


def _run(source: str, values: dict[str, Any]) -> None:
    exec(source, {"torch": torch, "device": "cpu"}, values)


class _Composer:
    def __init__(self, task: Compose) -> None:
        self._task, self._chance = task, random.Random(task.seed)
        roles = sorted({one.role for one in task.weights})
        menus = {role: [one for one in task.weights if one.role == role] for role in roles}
        self._menus = {
            role: (menu, list(accumulate(task.weights[one] for one in menu)))
            for role, menu in menus.items()
        }

    def mixture(self) -> Mixture | None:
        chance = self._chance
        dynamic, backward = chance.random() < 0.2, chance.random() < 0.25
        inputs = operands.inputs(chance, backward)
        values, lines = values_of(inputs), list[Line]()
        patterns = self._task.patterns or [chance.choices(_ROLES, k=chance.choice(_LENGTHS))]
        for role in chance.choice(patterns):
            # Each view, copy and write of a chain works on the last view or copy, as a rule.
            links = [line.result for line in lines if line.fragment.role in ("view", "copy")]
            follows = self._task.patterns and role != "consumer" and chance.random() < 0.85
            results = [name for name in values if name not in inputs]
            for line in self._lines(role, results, "".join(links[-1:]) if follows else ""):
                if does_run(line, values) and (after := values_if_defined(inputs, [*lines, line])):
                    values = after
                    lines.append(line)
                    break
        # A view that is made outside the function gives it inputs that overlap or are expanded.
        views = len(list(takewhile(lambda line: line.fragment.role == "view", lines[:-1])))
        outside = chance.randint(0, views) if self._task.patterns else 0
        before, inside = lines[:outside], lines[outside:]
        uses = Counter(name for line in inside for name in line.names)
        results = [line.result for line in inside if line.result]
        returned = tuple(name for name in results if uses[name] == 1 or chance.random() < 0.3)
        losses = [values[name] for name in returned if values[name].requires_grad]
        if not lines or (backward and (not losses or any(map(torch.is_complex, losses)))):
            return None
        return Mixture(
            inputs=inputs,
            before=tuple(before),
            lines=tuple(inside),
            returned=returned,
            dynamic=dynamic,
            backward=backward,
        )

    def _lines(self, role: str, results: list[str], first: str) -> Iterator[Line]:
        if role not in self._menus:
            return
        chance, (menu, weights) = self._chance, self._menus[role]
        for fragment in chance.choices(menu, cum_weights=weights, k=_FRAGMENTS_TRIED):
            yield from lines_of(fragment, results, chance, _FILLINGS_TRIED, first)


def lines_of(
    fragment: Fragment, results: list[str], chance: random.Random, fillings: int, first: str = ""
) -> Iterator[Line]:
    """Yields ways to fill a fragment's holes. Its first operand is `first`, if that is given."""
    text = re.sub(rf"\b{HOLES[0]}\b", first or HOLES[0], fragment.text)
    for _ in range(fillings):
        line = operands.filled(text, results, chance)
        assigned = f"t{len(results) + 1} = {line}"
        yield Line(line if fragment.role == "mutation" else assigned, fragment)
        if (
            fragment.role != "mutation"
            and not first
            and line.endswith(")")
            and chance.random() < 0.3
        ):
            yield Line(f"{assigned}[{chance.randrange(2)}]", fragment)  # of several results


def does_run(line: Line, values: Mapping[str, Any]) -> bool:
    """Says whether a line runs, which spares most lines the whole test. It may spoil `values`."""
    after = dict(values)
    with suppress(Exception):
        _run(line.text, after)
        return all(_is_ordinary(after[name]) for name in after.keys() - values.keys())
    return False


def values_if_defined(inputs: Mapping[str, str], lines: Sequence[Line]) -> dict[str, Any] | None:
    """Returns the values that the lines leave, if those are defined."""
    values, objections = values_of(inputs), list[str]()
    with suppress(Exception):
        with Definedness(objections.append):
            _run("\n".join(line.text for line in lines), values)
        tensors = [value for value in values.values() if isinstance(value, torch.Tensor)]
        given = values_of(inputs).values()
        # A NaN that was put in tests how it spreads. One that comes about only hides other values.
        has_edges = not all(torch.as_tensor(value).isfinite().all() for value in given)
        if not objections and (has_edges or all(x.isfinite().all() for x in tensors)):
            return values
    return None


def _is_ordinary(value: Any) -> bool:
    is_plain = type(value) is torch.Tensor and value.layout == torch.strided
    return is_plain and value.numel() <= _MOST_ELEMENTS
