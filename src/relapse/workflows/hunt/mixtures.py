"""Describes the programs that a hunt puts together from the operators of others."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from relapse.source import syntax, writer

HOLES = ("_1", "_2", "_3", "_4")
NAME = r"(?<![\w.])[a-z]\w*\b(?![=(])"  # no attribute, keyword argument or function


class Fragment(NamedTuple):
    role: str  # "view", "mutation" or "consumer", or in a chain also "copy"
    text: str  # with holes for its operands: "_1.flip(0)", "_1[1:] = _2", "_1.sum(dim=_dim)"


class Line(NamedTuple):
    text: str  # "t2 = t1.flip(0)"
    fragment: Fragment

    @property
    def names(self) -> list[str]:
        """Returns the line's variables, among other words."""
        return re.findall(NAME, self.text)

    @property
    def result(self) -> str:
        """Returns the variable that the line assigns, or "" for a mutation."""
        return "" if self.fragment.role == "mutation" else self.names[0]


def lines_that_make(inputs: Mapping[str, str]) -> Iterator[str]:
    """Yields the lines that make these inputs.

    Each is seeded by its first letter, so it keeps its values when the others are left out.
    """
    for name, recipe in inputs.items():
        if _is_random(recipe):
            yield writer.seed(ord(name[0]))
        yield f"{name} = {recipe}"


@lru_cache(maxsize=1024)
def _is_random(recipe: str) -> bool:
    return any(name.startswith("rand") for name in syntax.mentions(syntax.expression(recipe)))


@dataclass(frozen=True, kw_only=True)
class Mixture:
    """Describes a function `f`, which is valid in eager and whose result is defined."""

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
        return writer.function("f", self.parameters, body)

    @property
    def preparation(self) -> str:
        """Returns the statements that make its arguments."""
        read = {name for line in (*self.before, *self.lines) for name in line.names}
        made = lines_that_make(
            {name: recipe for name, recipe in self.inputs.items() if name in read}
        )
        return "\n".join((*made, *(line.text for line in self.before)))

    @property
    def compiled(self) -> str:
        return writer.compiled("f", {"dynamic": True} if self.dynamic else {})

    @property
    def script(self) -> str:
        call = f"{self.compiled}({', '.join(self.parameters)})"
        ending = f"after_backward({call})" if self.backward else call
        helpers = [writer.AFTER_BACKWARD] if self.backward else []
        return writer.script(definitions=[*helpers, self.function], body=[self.preparation, ending])

    def on(self, device: str) -> "Mixture":
        """Returns it with this device in place of the variable `device`.

        The CPU goes without saying.
        """

        def placed(text: str) -> str:
            for use in (".to({})", ", device={}"):
                filled = "" if device == "cpu" else use.format(repr(device))
                text = text.replace(use.format("device"), filled)
            return re.sub(r"(?<![\w.])device\b(?!=)", repr(device), text)

        inputs = {name: placed(recipe) for name, recipe in self.inputs.items()}
        lines = tuple(line._replace(text=placed(line.text)) for line in self.lines)
        return replace(self, inputs=inputs, lines=lines)

    def parts(self) -> list["Mixture"]:
        """Returns each line alone, and with the lines that may bear on it, the shortest first."""
        found = []
        for at, line in enumerate(self.lines):
            returned = tuple(filter(None, [line.result]))
            *earlier, _ = needed = self._bearing_on(at)
            before = (*self.before, *earlier)
            found.append(replace(self, before=before, lines=(line,), returned=returned))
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
