"""This is what `verify` asks a child to do."""

from dataclasses import dataclass

from relapse.process.tasks import Task


@dataclass(frozen=True)
class Canary(Task[str]):
    """Checks that the compiler is at work. The answer says what is amiss, if anything is."""

    module = "relapse.workflows.verify.in_child"
