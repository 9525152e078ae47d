"""This module has the task and the record with which a program's ingredients are found."""

from dataclasses import dataclass

from relapse.observe.tasks import Observe


@dataclass(frozen=True, kw_only=True)
class Inventory(Observe):
    """This task runs the program eager, and writes down its ingredients in place of its values."""

    observer = "relapse.workflows.ranking.in_child:IngredientObserver"


@dataclass(frozen=True)
class Used:
    """This records the ingredients that are new with a call."""

    ingredients: frozenset[str]
    strength: float  # how much each says about the program, up to 1
