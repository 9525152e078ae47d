"""This is what `minimize` asks a child to do."""

from dataclasses import dataclass

from relapse.model.entries import Entry
from relapse.process.tasks import ProgramTask
from relapse.source.observations import Observations


@dataclass(frozen=True)
class Survey(ProgramTask[Observations]):
    """Runs the script eager, and notes what each statement and expression did."""

    module = "relapse.workflows.minimize.in_child.survey"
    entry: Entry
