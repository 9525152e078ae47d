"""The task that steers PyTorch's CompilerBisector. Like `tasks`, it travels to the child."""

from dataclasses import dataclass
from typing import TypeVar

from relapse.execution.tasks import Task

A = TypeVar("A")


@dataclass(frozen=True)
class Steering:
    """With no `backend` the bisector stays off. With no `subsystem` it only watches."""

    backend: str = ""
    subsystem: str = ""
    steps: int = 0  # of that subsystem, that stay on
    without: tuple[str, ...] = ()  # passes and patterns to leave out, by name


@dataclass(frozen=True)
class Steer(Task[A]):
    """Perform `task`, and write what the compiler does to `log` at once, in case of a crash."""

    entry = "steer"
    task: Task[A]
    steering: Steering
    log: str
