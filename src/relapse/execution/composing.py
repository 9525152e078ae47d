"""What a child needs to put a new program together from the operators of others."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from relapse.execution.tasks import Task

HOLES = ("_1", "_2", "_3", "_4")


class Fragment(NamedTuple):
    role: str  # "view", "mutation" or "consumer"
    text: str  # with holes for its tensors: "_1.flip(0)", "_1[1:] = _2"


class Composed(NamedTuple):
    script: str
    used: tuple[Fragment, ...]


@dataclass(frozen=True)
class Compose(Task[Composed | None]):
    """Each line is run as it is chosen, so that the whole is valid and its result defined."""

    module = "composing"
    weights: Mapping[Fragment, float]
    seed: int
    device: str
