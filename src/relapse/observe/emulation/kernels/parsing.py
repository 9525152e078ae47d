"""This module reads the text of Triton's IR, in which each operation starts a line."""

import math
import re
from dataclasses import dataclass, field
from functools import cached_property

_STRING = r'"(?:[^"\\]|\\.)*"'
_VALUE = re.compile(r"%[\w$.-]+(?:#\d+)?")
_OPERATION = re.compile(r'(?:(%[^=]*) = )?"?([\w.]+)"?(.*)')
_TYPE = re.compile(r"(?<!\w)((?:\d+x)*)(!tt\.ptr<)?(i\d+|bf16|f\d+\w*)\b")
_ROUNDING = re.compile(r"math\.(floor|ceil)|arith\.fpto[su]i|__nv_(floor|ceil|trunc)f")
_TOKEN = re.compile(rf"{_STRING}| loc\(|[()]|//.*")


@dataclass(frozen=True)
class Type:
    element: str  # "f32"; of a pointer, that of what it points to
    shape: tuple[int, ...] = ()
    is_pointer: bool = False


@dataclass
class BasicBlock:
    arguments: list[str] = field(default_factory=list)
    operations: "list[Operation]" = field(default_factory=list)


Region = dict[str, BasicBlock]  # by label, with the entry first


@dataclass
class Operation:
    name: str
    results: list[str]
    text: str  # all that follows its name
    regions: list[Region] = field(default_factory=list)

    @cached_property
    def bare(self) -> str:
        return re.sub(_STRING, '""', self.text)

    @cached_property
    def operands(self) -> list[str]:
        return _VALUE.findall(self.bare)

    @cached_property
    def types(self) -> list[Type]:
        """Lists the types that it names after its operands and attributes."""
        return types_in(re.sub(r"\{.*\}", "", self.bare).partition(" : ")[2])

    @cached_property
    def keyword(self) -> str:
        """Gives the word that follows its name, such as the predicate of a comparison."""
        return re.split(r"[ ,]", self.text.strip())[0]

    def attribute(self, name: str) -> str:
        """Gives an attribute's value, or nothing if the operation has none of that name."""
        found = re.search(rf'\b{name} = "?([\w.-]+)', self.text)
        return found[1] if found else ""


@dataclass(frozen=True)
class Kernel:
    name: str
    functions: dict[str, Operation]
    largest_block: int  # in elements
    may_wait: bool  # one of its programs for another
    rounds_a_quotient: bool  # of single precision, down to a whole number
    multiplies_in_tf32: bool
    used: frozenset[str]  # the values that some operation reads


def types_in(text: str) -> list[Type]:
    return [
        Type(element, tuple(map(int, filter(None, shape.split("x")))), bool(pointer))
        for shape, pointer, element in _TYPE.findall(text)
    ]


def values_in(text: str) -> list[str]:
    return _VALUE.findall(text)


def symbol_in(text: str) -> str:
    return str(re.findall(rf"@({_STRING}|[\w$.]+)", text)[0])


def parse(text: str) -> Kernel:
    top = Operation("", [], "", [{"": BasicBlock()}])
    inside, everything = [top], []
    for line in (_without_locations(line).strip() for line in text.splitlines()):
        if not line or line.startswith("#"):
            continue
        owner = inside[-1]
        if line.startswith("}") and line.endswith("{"):
            owner.regions.append({"": BasicBlock()})
        elif line.startswith("}"):
            inside.pop()
        elif line.startswith("^"):
            region = owner.regions[-1]
            if "" in region and not region[""].operations:
                region.clear()
            region[re.split(r"[(:]", line)[0]] = BasicBlock(values_in(line))
        else:
            everything.append(operation := _operation(line))
            next(reversed(owner.regions[-1].values())).operations.append(operation)
            if line.endswith("{"):
                operation.regions.append({"": BasicBlock()})
                inside.append(operation)
    functions = [operation for operation in everything if operation.name == "tt.func"]
    return Kernel(
        name=next(symbol_in(one.text) for one in functions if one.keyword == "public"),
        functions={symbol_in(one.text): one for one in functions},
        largest_block=max(math.prod(t.shape) for t in (Type(""), *types_in(text))),
        may_wait="scf.while" in text and bool(re.search(r"tt\.atomic_|isVolatile = true", text)),
        rounds_a_quotient=_rounds_a_quotient(everything),
        multiplies_in_tf32=any(
            one.attribute("inputPrecision") == "tf32" and one.types[0].element == "f32"
            for one in everything
        ),
        used=frozenset(value for operation in everything for value in operation.operands),
    )


def _rounds_a_quotient(operations: list[Operation]) -> bool:
    quotients: set[str] = set()
    for operation in operations:
        rounding = operation.attribute("symbol") or operation.name
        if _ROUNDING.fullmatch(rounding) and quotients.intersection(operation.operands):
            return True
        quotients.difference_update(operation.results)
        if operation.name == "arith.divf" and operation.types[0].element == "f32":
            quotients.update(operation.results)
    return False


def _operation(line: str) -> Operation:
    found = _OPERATION.fullmatch(line)
    assert found, line
    results: list[str] = []
    for result in filter(None, (found[1] or "").split(", ")):
        name, _, count = result.partition(":")
        results += [f"{name}#{index}" for index in range(int(count))] if count else [name]
    return Operation(found[2], results, found[3])


def _without_locations(line: str) -> str:
    """Drops comments and each `loc(...)`, whose brackets nest and whose strings hold anything."""
    kept, start, depth = [], 0, 0
    for token in _TOKEN.finditer(line):
        if depth:
            depth += {"(": 1, " loc(": 1, ")": -1}.get(token[0], 0)
            start = token.end()
        elif token[0] == " loc(" or token[0].startswith("//"):
            kept.append(line[start : token.start()])
            start, depth = token.end(), 1
    return "".join(kept) + line[start:]
