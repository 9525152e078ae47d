"""The task that asks whether a build's compiler is at work."""

from dataclasses import dataclass

from relapse.execution.tasks import Task


@dataclass(frozen=True)
class Canary(Task[str]):
    """The answer says what is amiss, and is empty if nothing is."""

    entry = "canary"
