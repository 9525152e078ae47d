"""What a child needs to put new programs together from the operators of others, and to try them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from relapse.process.tasks import Task

TRYING = "trying mixture "
HOLES = ("_1", "_2", "_3", "_4")
NAME = r"(?<![\w.])[a-z]\w*\b(?![=(])"  # no attribute, keyword argument or function
AFTER_BACKWARD = """
def after_backward(output, *inputs):
    tensors = [*output, *inputs] if isinstance(output, (tuple, list)) else [output, *inputs]
    tensors = [y.flatten() for y in tensors if getattr(y, "requires_grad", False)]
    sum((y * torch.linspace(1, 2, len(y), device=y.device)).sum() for y in tensors).backward()
    return output
"""


class Fragment(NamedTuple):
    role: str  # "view", "mutation" or "consumer"
    text: str  # with holes for its operands: "_1.flip(0)", "_1[1:] = _2", "_1.sum(dim=_dim)"


class Line(NamedTuple):
    text: str  # "t2 = t1.flip(0)"
    fragment: Fragment

    @property
    def names(self) -> list[str]:
        """Its variables, among other words."""
        return re.findall(NAME, self.text)

    @property
    def result(self) -> str:
        """Empty for a mutation."""
        return "" if self.fragment.role == "mutation" else self.names[0]


def making(inputs: Mapping[str, str]) -> Iterator[str]:
    """Each is seeded by its first letter, so it keeps its values when the others are left out."""
    for name, recipe in inputs.items():
        if "rand" in recipe:
            yield f"torch.manual_seed({ord(name[0])})"
        yield f"{name} = {recipe}"


@dataclass(frozen=True, kw_only=True)
class Mixture:
    """A function `f`, which is valid in eager and whose result is defined."""

    inputs: Mapping[str, str]  # each name, with the expression that makes its value
    before: tuple[Line, ...] = ()  # which run in eager, outside it
    lines: tuple[Line, ...]
    returned: tuple[str, ...]
    dynamic: bool = False
    backward: bool = False

    @property
    def parameters(self) -> list[str]:
        read = {name for line in self.lines for name in line.names}
        return [name for name in (*self.inputs, *(x.result for x in self.before)) if name in read]

    @property
    def function(self) -> str:
        body = [line.text for line in self.lines]
        body += [f"return {', '.join(self.returned)}"] if self.returned else []
        return "\n    ".join((f"def f({', '.join(self.parameters)}):", *body))

    @property
    def preparation(self) -> str:
        """The statements that make its arguments."""
        read = {name for line in (*self.before, *self.lines) for name in line.names}
        made = making({name: recipe for name, recipe in self.inputs.items() if name in read})
        return "\n".join((*made, *(line.text for line in self.before)))

    @property
    def compiled(self) -> str:
        return f"torch.compile(f{', dynamic=True' * self.dynamic})"

    @property
    def script(self) -> str:
        call = f"{self.compiled}({', '.join(self.parameters)})"
        ending = f"after_backward({call})" if self.backward else call
        helper = AFTER_BACKWARD * self.backward
        return "\n".join(("import torch", helper, self.function, self.preparation, ending, ""))

    def on(self, device: str) -> "Mixture":
        """With this device in place of the variable `device`. The CPU goes without saying."""

        def placed(text: str) -> str:
            for use in (".to({})", ", device={}"):
                text = text.replace(
                    use.format("device"), use.format(repr(device)) * (device != "cpu")
                )
            return text

        inputs = {name: placed(recipe) for name, recipe in self.inputs.items()}
        lines = tuple(line._replace(text=placed(line.text)) for line in self.lines)
        return replace(self, inputs=inputs, lines=lines)

    def parts(self) -> list["Mixture"]:
        """Each line alone, and with the lines that may bear on it. The shortest come first."""
        found = []
        for at, line in enumerate(self.lines):
            returned = tuple(filter(None, [line.result]))
            *earlier, _ = needed = self._bearing_on(at)
            found.append(replace(self, before=tuple(earlier), lines=(line,), returned=returned))
            if earlier:  # a mutation may reach any result that came before it
                results = returned or tuple(filter(None, (one.result for one in earlier)))
                found.append(replace(self, lines=needed, returned=results))
        shorter = (part for part in found if len(part.lines) < len(self.lines))
        return sorted(shorter, key=lambda part: len(part.lines))

    def _bearing_on(self, at: int) -> tuple[Line, ...]:
        needed, read = list[Line](), set(self.lines[at].names)
        for line in reversed(self.lines[:at]):
            if line.result in read or line.fragment.role == "mutation":
                needed.insert(0, line)
                read |= set(line.names)
        return (*needed, self.lines[at])


@dataclass(frozen=True)
class ListOperators(Task[list[str]]):
    """Calls of each public operator of the build, with holes for its arguments."""

    module = "relapse.workflows.hunt.in_child.schemas"


@dataclass(frozen=True)
class Compose(Task[list[Mixture]]):
    """Each line is run as it is chosen, and stays only if eager accepts it."""

    module = "relapse.workflows.hunt.in_child.composing"
    weights: Mapping[Fragment, float]
    count: int
    seed: int
    device: str


@dataclass(frozen=True)
class Sweep(Task[list[Mixture]]):
    """One mixture of many calls of one operator, or none if eager accepts no call."""

    module = "relapse.workflows.hunt.in_child.sweeping"
    forms: Sequence[Fragment]
    backward: bool
    seed: int
    device: str


# "suspect" is no verdict. It says that the mixture is worth the judge's time.
Screened = Literal["agreed", "differed", "raised", "not valid", "not compared"]
SUSPECT = ("differed", "raised")  # only the judge can say whether these are failures


@dataclass(frozen=True)
class Screen(Task[list[Screened]]):
    """Compare each with eager, in one process and with one run of the C++ compiler for them all.

    It prints `TRYING` and a mixture's place before each, in case that one kills the process.
    """

    module = "relapse.workflows.hunt.in_child.screening"
    mixtures: Sequence[Mixture]
