"""What ranking the cases needs to know of a program's eager run."""

from dataclasses import dataclass

from relapse.observe.tasks import Observe


@dataclass(frozen=True, kw_only=True)
class Inventory(Observe):
    """Run the program eager, and write down its ingredients in place of its values."""

    observer = "relapse.workflows.ranking.in_child:IngredientObserver"


@dataclass(frozen=True)
class Used:
    """The ingredients that are new with a call."""

    ingredients: frozenset[str]
    strength: float  # how much each says about the program, up to 1
