"""These variations change the tensors that a program makes for itself."""

import ast
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from relapse.source import operators, syntax, writer
from relapse.source.candidate import Candidate, Edit
from relapse.workflows.vary.variations.variation import Variation, quoted, swapping

FLOATS = ("float32", "bfloat16", "float64", "float16")
INTEGERS = ("int32", "int64", "uint8", "int8", "int16")
# One more than a vector, a single element, whole vectors, one more than a block, and none.
SIZES = (17, 1, 32, 7, 129, 1025, 0)

_MOST_ELEMENTS = 2**22
_ALIASES = {"float": "float32", "double": "float64", "half": "float16", "long": "int64"}
_TAKES_SIZES = re.compile(
    r"randn?|rand(int|perm)|zeros|ones|full|empty|eye|arange|linspace|new_.*|view|reshape|expand"
    r"|unflatten|(layer|rms)_norm|[A-Z]\w*"
)
_REARRANGES = re.compile(r"m?T|t|(transpose|permute|expand|channels_last).*")
_WITH_FIRST = """
def with_first(value, tensor):
    tensor = tensor.clone()
    tensor[(0,) * tensor.dim()] = value
    return tensor
"""


@dataclass(frozen=True)
class Input:
    """Describes a call such as `torch.ones(4)`, with all that is done to its result on the spot."""

    factory: ast.Call
    node: ast.expr
    name: str
    dtype: str
    shape: tuple[int, ...]

    def as_in(self, template: str) -> Edit:
        """Puts the tensor in the {} of `template`. A leaf with a gradient stays one."""
        asking = [k for k in self.factory.keywords if k.arg == "requires_grad"]
        text = ast.unparse(self.node)
        if not asking or self.node is not self.factory:
            return swapping(self.node, template.format(f"({text})"))
        others = [k for k in self.factory.keywords if k not in asking]
        made = template.format(ast.unparse(syntax.changed(self.factory, keywords=others)))
        return swapping(self.node, f"({made}).requires_grad_({ast.unparse(asking[0].value)})")


def inputs_of(program: Candidate) -> list[Input]:
    """Returns the tensors that a program makes for itself, the largest first."""

    def is_tensor(node: ast.AST) -> bool:
        return program.value(node).kind in ("tensor", "tensors")

    def grown(node: ast.expr) -> ast.expr:
        above = program.parent(node)
        if isinstance(above, ast.Attribute) and not is_tensor(above):
            above = program.parent(above) if above.attr != "requires_grad_" else node
        elif not isinstance(above, ast.Attribute | ast.Subscript | ast.BinOp | ast.UnaryOp):
            return node
        if above is node or not isinstance(above, ast.expr) or not is_tensor(above):
            return node
        others = set(program.every(ast.expr, above)) - {above, *program.every(ast.expr, node)}
        return node if any(map(is_tensor, others)) else grown(above)

    found = []
    for call in program.every(ast.Call):
        makes = program.dotted(call.func).startswith("torch.") and is_tensor(call)
        if makes and not program.is_compiled(call):
            node, inner = grown(call), program.every(ast.expr, call)[1:]
            value = program.value(node)
            if value.dtype and value.shape is not None and not any(map(is_tensor, inner)):
                name = syntax.assigned_name(program.parent(node))
                said = f"`{name}`" if name else quoted(node)
                found.append(Input(call, node, said, value.dtype, value.shape))
    return sorted(found, key=lambda one: -math.prod(one.shape))


def dtypes(program: Candidate) -> Iterator[Variation]:
    """Gives all that has one dtype another, since few operators take a mixture."""
    inputs = inputs_of(program)
    inside = {node for one in inputs for node in ast.walk(one.node)}
    named = {
        node: _ALIASES.get(node.attr, node.attr)
        for node in program.every(ast.Attribute)
        if program.dotted(node) == f"torch.{node.attr}"
        and node not in inside
        and program.is_used(node)
    }
    known = (*FLOATS, *INTEGERS, "bool", "complex64")
    used = [
        d for d in dict.fromkeys((*(one.dtype for one in inputs), *named.values())) if d in known
    ]
    layers = [
        call
        for call in program.every(ast.Call)
        if program.value(call).kind == "module"
        and syntax.last_name(call.func)[:1].isupper()
        and not program.is_compiled(call)
    ]
    for turn in range(len(known)):
        for old in used:
            others = [d for d in _siblings(old) if d != old]
            for new in others[turn : turn + 1]:
                edits = [_retyped(one, new) for one in inputs if one.dtype == old]
                edits += [swapping(node, f"torch.{new}") for node in named if named[node] == old]
                if old == "float32" and new in FLOATS:
                    edits += [_converted(layer, new) for layer in layers]
                yield Variation("dtype", f"{new} in place of {old}", edits, name=new)


def _siblings(dtype: str) -> tuple[str, ...]:
    if dtype in FLOATS:
        return (*FLOATS, "int32", "complex64")
    return (*INTEGERS, "float32", "bool") if dtype in INTEGERS else ("float32", "int32")


def _retyped(one: Input, dtype: str) -> Edit:
    stated = [keyword.value for keyword in one.factory.keywords if keyword.arg == "dtype"]
    alike = any({one.dtype, dtype} <= {*kind} for kind in (FLOATS, INTEGERS))
    if stated and alike and one.node is one.factory:
        return swapping(stated[0], f"torch.{dtype}")
    return one.as_in(f"{{}}.to(torch.{dtype})")


def _converted(layer: ast.Call, dtype: str) -> Edit:
    """Converts a layer to a dtype.

    Unlike `swapping`, it lets other edits reach the layer's arguments.
    """
    to = ast.Attribute(layer, "to", ast.Load())
    return Edit({layer: ast.Call(to, [syntax.expression(f"torch.{dtype}")], [])})


def sizes(program: Candidate) -> Iterator[Variation]:
    """Changes a size wherever it is written as one, so that shapes which matched still do."""
    inputs = inputs_of(program)
    written = [
        c for c in program.every(ast.Constant) if _is_a_size(program, c) and program.is_used(c)
    ]
    shapes = [one.shape for one in inputs] + [
        program.value(call).shape or () for call in program.every(ast.Call) if not inputs
    ]
    in_use = dict.fromkeys(size for shape in shapes for size in reversed(shape) if size > 1)
    for new in SIZES:
        for old in [size for size in in_use if size != new][:3]:
            resized = {one: [new if n == old else n for n in one.shape] for one in inputs}
            if max(map(math.prod, resized.values()), default=0) > _MOST_ELEMENTS:
                continue
            edits = [edit for one in inputs for edit in _refilled(one, resized[one])]
            edits += [swapping(c, repr(type(c.value)(new))) for c in written if c.value == old]
            yield Variation("size", f"size {new} in place of {old}", edits, name=f"size_{new}")


def _is_a_size(program: Candidate, constant: ast.Constant) -> bool:
    above = program.parent(constant)
    while isinstance(above, ast.Tuple | ast.List):
        above = program.parent(above)
    called = syntax.last_name(above.func) if isinstance(above, ast.Call) else ""
    if type(constant.value) is not int:
        return type(constant.value) is float and called == "arange"
    if called == "full":
        return constant not in getattr(above, "args", ())
    return isinstance(above, ast.Assign | ast.arguments) or bool(_TAKES_SIZES.fullmatch(called))


def _refilled(one: Input, shape: list[int]) -> Iterator[Edit]:
    """Resizes an input whose sizes do not all stand in its own call."""
    name, given = syntax.last_name(one.factory.func), one.factory.args
    if tuple(shape) == one.shape:
        return
    if name == "tensor":
        turns = [-(-new // old) for new, old in zip(shape, one.shape, strict=True)]
        yield one.as_in(f"{{}}.repeat({turns})[{', '.join(f':{n}' for n in shape)}].clone()")
    elif name in ("arange", "randperm") and given and isinstance(given[-1], ast.Constant):
        end = given[-1].value
        if isinstance(end, int | float) and len(given) <= 2:
            yield swapping(given[-1], repr(end + math.prod(shape) - math.prod(one.shape)))


def layouts(program: Candidate) -> Iterator[Variation]:
    inputs = [one for one in inputs_of(program) if one.shape][:3]
    for words, template, takes in (
        ("transposed in memory", "{}.mT.contiguous().mT", lambda n: n > 1),
        ("with a stride of 2", "{}.repeat_interleave(2, -1)[..., ::2]", lambda n: True),
        ("in channels_last", "{}.contiguous(memory_format=torch.channels_last)", lambda n: n == 4),
        ("at an offset in its storage", "torch.stack([{}] * 2)[1]", lambda n: True),
    ):
        for one in (one for one in inputs if takes(len(one.shape))):
            yield Variation("layout", f"{one.name} {words}", [one.as_in(template)])
    for one in inputs:
        if _has_a_layout(one.node):
            yield Variation("layout", f"{one.name} contiguous", [one.as_in("{}.contiguous()")])
        if one.shape[0] > 1:
            expanded = one.as_in(f"{{}}[:1].expand({list(one.shape)})")
            yield Variation("layout", f"{one.name} expanded from its first row", [expanded])


def _has_a_layout(node: ast.expr) -> bool:
    """Says whether the expression may make a tensor that is not contiguous."""
    steps = any(isinstance(part, ast.Slice) and part.step for part in ast.walk(node))
    return steps or any(map(_REARRANGES.fullmatch, syntax.mentions(node)))


def values(program: Candidate) -> Iterator[Variation]:
    def of(one: Input) -> Iterator[Variation]:
        if one.dtype in FLOATS and not syntax.last_name(one.factory.func).startswith("randn"):
            yield Variation(
                "values", f"random values in {one.name}", [one.as_in("torch.randn_like({})")]
            )
        elif one.dtype not in ("bool", "uint8"):
            yield Variation("values", f"{one.name} negated", [one.as_in("-{}")])
        bounds = {"zero": "0", "NaN": "torch.nan", "inf": "torch.inf", "-inf": "-torch.inf"}
        if one.dtype in INTEGERS:
            limits = f"torch.iinfo(torch.{one.dtype})"
            bounds = {"zero": "0", "the least": f"{limits}.min", "the greatest": f"{limits}.max"}
        for words, value in bounds.items() if one.dtype != "bool" else ():
            edit = one.as_in(f"with_first({value}, {{}})")
            words = f"{words} as the first value of {one.name}"
            yield Variation("values", words, [edit], helper=_WITH_FIRST)

    yield from syntax.interleaved(map(of, inputs_of(program)[:3]))


def gradients(program: Candidate) -> Iterator[Variation]:
    calls = list(dict.fromkeys(site.call for site in program.sites if not site.is_backward))
    if any(site.is_backward for site in program.sites) or not calls:
        return
    writes = any(map(_writes, program.every(ast.AST)))
    edits, names = [], program.new_names()
    for call in calls:
        written = [given for given in call.args if writes and isinstance(given, ast.Name)]
        edits.append(Edit({call: ast.Call(syntax.load("after_backward"), [call, *written], [])}))
    for one in (one for one in inputs_of(program) if one.dtype in FLOATS):
        leaf = syntax.method_call(syntax.changed(one.node), "requires_grad_")
        if not writes:
            edits.append(Edit({one.node: leaf}))
        elif not program.is_conditional(one.node):  # autograd lets nobody write to a leaf
            name = names.like("leaf")
            before = {program.statement_of(one.node): [syntax.assign(name, leaf)]}
            edits.append(Edit({one.node: syntax.expression(f"{name}.clone()")}, before))
    has_layers = any(program.dotted(a).startswith("torch.nn.") for a in program.every(ast.expr))
    if len(edits) > len(calls) or has_layers:  # or nothing would have a gradient
        yield Variation("gradients", "a backward pass", edits, helper=writer.AFTER_BACKWARD)

    mode = [ast.withitem(syntax.expression("torch.inference_mode()"))]
    statements = dict.fromkeys(map(program.statement_of, calls))
    blocks = [Edit({one: ast.With(mode, [one], lineno=0)}) for one in statements]
    yield Variation("gradients", "torch.inference_mode", blocks)


def _writes(node: ast.AST) -> bool:
    is_out = isinstance(node, ast.keyword) and node.arg == "out"
    return is_out or operators.writes(operators.name_in_source(node))
