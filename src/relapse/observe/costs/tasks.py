"""This module asks a child to measure what a program costs."""

from dataclasses import dataclass

from relapse.model.costs.limits import Cost
from relapse.observe.tasks import Observe


@dataclass(frozen=True, kw_only=True)
class MeasureCost(Observe):
    """Runs a program with the meter in the observer's place, so that no value is read or copied."""

    module = "relapse.observe.costs.metering"
    observer = "relapse.observe.costs.meter:Meter"
    cost: Cost

    @property
    def exits_as_usual(self) -> bool:
        return False
