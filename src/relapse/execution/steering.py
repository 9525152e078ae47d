"""Run a compiled task with part of the compiler turned off, and learn what the compiler did."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from relapse.execution.runner import DEFAULT_LIMIT, Runner
from relapse.execution.steps import Steer, Steering
from relapse.execution.tasks import Ending, RunRepro, RunScript, Task

A = TypeVar("A")


@dataclass
class Step:
    """One pass, decomposition or lowering that PyTorch's CompilerBisector can turn off."""

    subsystem: str
    name: str
    patterns: list[str] = field(default_factory=list)  # those that it applied


@dataclass
class Trace:
    """What a compiled run did, as far as it got."""

    compiles: list[dict[str, Any]] = field(default_factory=list)  # the program's own options
    steps: list[Step] = field(default_factory=list)


class SteeredRunner(Runner):
    """Compiled runs obey `steering`, and the latest leaves its `trace`."""

    steering = Steering()
    trace = Trace()

    def run(
        self,
        task: Task[A],
        folder: Path,
        *,
        limit: float | None = DEFAULT_LIMIT,
        deadline: float | None = None,
        env: Mapping[str, str] | None = None,
        standby: bool = False,
    ) -> Ending[A]:
        compiled = isinstance(task, (RunRepro, RunScript)) and task.compiled
        if not compiled:
            return super().run(
                task, folder, limit=limit, deadline=deadline, env=env, standby=standby
            )
        log = folder / "trace.jsonl"
        steered = Steer(task, self.steering, str(log))
        ending = super().run(
            steered, folder, limit=limit, deadline=deadline, env=env, standby=standby
        )
        self.trace = _read(log)
        return ending


def _read(log: Path) -> Trace:
    trace = Trace()
    for line in log.read_bytes().splitlines() if log.exists() else ():
        match json.loads(line):
            case ["compile", options]:
                trace.compiles.append(options)
            case ["step", subsystem, name]:
                trace.steps.append(Step(subsystem, name))
            case ["pattern", name] if trace.steps:
                trace.steps[-1].patterns.append(name)
    return trace
