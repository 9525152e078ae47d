"""This module calls one operator many times in one function, each time on inputs of its own.

A mixture's inputs are chosen before its operators, so it seldom has a convolution or a loss, which
few inputs fit. Here the inputs are searched for.
"""

import random
import re
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from relapse.workflows.hunt.in_child import operands
from relapse.workflows.hunt.in_child.composing import (
    does_run,
    lines_of,
    values_if_defined,
    values_of,
)
from relapse.workflows.hunt.in_child.screening import is_steady
from relapse.workflows.hunt.mixtures import NAME, Fragment, Line, Mixture
from relapse.workflows.hunt.tasks import Sweep

_CALLS = 12
_SETS_OF_INPUTS = 64
_FILLINGS_TRIED = 3  # for each set of inputs


class _Inputs(NamedTuple):
    recipes: Mapping[str, str]
    values: Mapping[str, Any]


class _SweptCall(NamedTuple):
    recipes: Mapping[str, str]  # of the inputs that it reads
    line: Line


def perform(task: Sweep) -> list[Mixture]:
    warnings.simplefilter("ignore")
    chance, forms, calls = random.Random(task.seed), list(task.forms), list[_SweptCall]()
    drawn = [operands.inputs(chance, task.backward) for _ in range(_SETS_OF_INPUTS)]
    stock = [_Inputs(recipes, values_of(recipes)) for recipes in drawn]
    while forms and len(calls) < _CALLS:
        form = chance.choice(forms)
        if call := _a_call(form, chance.sample(stock, len(stock)), chance, task):
            calls.append(call)
        else:
            forms.remove(form)
    return [_side_by_side(calls, task.backward).on(task.device)] if calls else []


def _a_call(
    form: Fragment, stock: Sequence[_Inputs], chance: random.Random, task: Sweep
) -> _SweptCall | None:
    """Searches for a call that can be compared, since any other would spoil the whole mixture."""
    for recipes, values in stock:
        for line in lines_of(form, [], chance, _FILLINGS_TRIED):
            if not does_run(line, values):
                continue
            call = _SweptCall({name: recipes[name] for name in recipes if name in line.names}, line)
            after = values_if_defined(call.recipes, [line])
            if not after or (task.backward and not after[line.result].requires_grad):
                continue
            if is_steady(_side_by_side([call], task.backward).on("cpu")):
                return call
    return None


def _side_by_side(calls: Sequence[_SweptCall], backward: bool) -> Mixture:
    """Joins the calls into one mixture, in which each call's names get its number."""
    inputs, lines = dict[str, str](), list[Line]()
    for number, (recipes, line) in enumerate(calls, start=1):
        names = {name: f"{name}{number}" for name in recipes} | {line.result: f"t{number}"}
        inputs |= {names[name]: recipe for name, recipe in recipes.items()}
        text = re.sub(NAME, lambda name: names.get(name[0], name[0]), line.text)  # noqa: B023
        lines.append(line._replace(text=text))
    returned = tuple(line.result for line in lines)
    return Mixture(inputs=inputs, lines=tuple(lines), returned=returned, backward=backward)
