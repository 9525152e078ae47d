"""This module names the runs that a decision may ask for, and holds those that have been made."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from relapse.model.trace import Trace
from relapse.observe.tasks import Disturbance


@dataclass(frozen=True)
class EagerRun:
    wanted: tuple[str, ...] = ()  # the calls to record besides those that sampling chooses
    again: bool = False  # it is made a second time, to see whether memory was short by chance


@dataclass(frozen=True)
class CompiledRun:
    against: EagerRun = EagerRun()


@dataclass(frozen=True)
class DisturbedRun:
    disturbance: Disturbance
    against: EagerRun = EagerRun()


@dataclass(frozen=True)
class LockstepRun:
    labels: tuple[str, ...]  # the calls that are replayed in any case
    backward: bool
    against: EagerRun = EagerRun()
    all_sharing: bool = False  # whole runs differ in what shares memory, so look for any such fault
    saves: bool = False  # a faulty graph is written as a script


AnyRun = EagerRun | CompiledRun | DisturbedRun | LockstepRun


class NotMadeYet(Exception):
    """This is raised when a decision asks for a run that is not among its traces."""

    def __init__(self, run: AnyRun) -> None:
        self.run = run


@dataclass(frozen=True)
class Traces:
    made: Mapping[AnyRun, Trace] = field(default_factory=dict)

    def of(self, run: AnyRun) -> Trace:
        if run not in self.made:
            raise NotMadeYet(run)
        return self.made[run]

    def adding(self, run: AnyRun, trace: Trace) -> "Traces":
        return Traces({**self.made, run: trace})

    def for_another_try(self) -> "Traces":
        """Keeps the runs that did not compile, which another try would only repeat."""
        compiled = (CompiledRun, LockstepRun)
        return Traces({run: t for run, t in self.made.items() if not isinstance(run, compiled)})
