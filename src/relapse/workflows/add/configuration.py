"""Turns the compiler's environment variables into the settings that they stand for.

A case runs with those variables cleared, in a fork that has imported torch, so its repro has to
make such a setting in code.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from relapse.model.errors import CannotTell
from relapse.model.machine import Build
from relapse.process.runner import Runner
from relapse.process.tasks import Task


@dataclass(frozen=True)
class ReadConfiguration(Task[Mapping[str, object]]):
    """Asks for the compiler's plain settings, by their full names."""

    module = "relapse.workflows.add.in_child"


def settings_for(variables: Mapping[str, str], build: Build) -> dict[str, object]:
    """Returns the settings that differ on this build when the variables are set."""
    if not variables:
        return {}
    with Runner(build, isolation="spawn") as runner, runner.workspace() as space:
        usual, changed = (
            runner.run(ReadConfiguration(), space / "run", env=env).answer
            for env in ({}, variables)
        )
    if usual is None or changed is None:
        raise CannotTell(f"torch does not start with {', '.join(variables)} set. Unset that.")
    return {name: value for name, value in changed.items() if usual.get(name) != value}
