"""This module writes a faulty graph and its inputs as a script that needs nothing but torch."""

import ast
import copy
import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch.fx import GraphModule

from relapse.observe.lockstep.accuracy import Fault
from relapse.observe.lockstep.replay import Key, copies
from relapse.observe.lockstep.sample import Sample
from relapse.process.environment import FOR_FORKING, compiler_settings
from relapse.source import syntax, tensors, writer

# The script's own variables, which no value of a graph may be named.
RESERVED = (
    "torch",
    "os",
    "Path",
    "graph",
    "run",
    "function",
    "saved",
    "output",
    "outputs",
    "heads",
)
_MOST_INLINE = 64  # elements of a tensor that is written out in the script, if it fits a line
_DYNAMOS_SPELLING = re.compile(r"^l_(self_(?=\w))?|(?<=_)(modules|parameters|buffers)_(?=\w)")
_LOAD = 'saved = torch.load(Path(__file__).with_suffix(".pt"))'
_DOCSTRING = "torch.compile gets this graph wrong. `relapse check` judges this script."

# It takes a name, the tensor, whether that requires a gradient, and the input that it is for.
Speller = Callable[[str, torch.Tensor, bool, str], str]


@dataclass(frozen=True, kw_only=True)
class ScriptParts:
    """This holds the parts of a script that do not depend on which value is wrong."""

    imports: set[str]
    definitions: list[str]  # the last is of the function `graph`
    inputs: list[str]  # the lines that make its inputs
    names: list[str]  # of those inputs
    arguments: list[str]
    saved: dict[str, torch.Tensor]  # what the file beside the script is to have
    holds_tensors: bool  # the definitions read from that file too
    dynamic: bool
    outputs: int | None = None  # how many values `graph` returns, if that is known
    modes: tuple[str, ...] = field(default_factory=lambda: writer.modes_in_force(torch))

    def is_like(self, other: "ScriptParts") -> bool:
        def parts(draft: ScriptParts) -> object:
            shapes = [value.shape for value in draft.saved.values()]
            return draft.definitions, draft.inputs, draft.dynamic, shapes

        return parts(self) == parts(other)


class Showing(NamedTuple):
    """This says what a script is to show."""

    fault: Fault
    is_random: bool
    all_have_gradients: bool = False  # of the graph's outputs


def script_of(draft: ScriptParts, showing: Showing, backend: Any) -> str:
    compiled = writer.compiled("graph", _options(backend, draft.dynamic))
    return writer.script(
        docstring=_DOCSTRING,
        environment={n: v for n, v in compiler_settings().items() if n not in FOR_FORKING},
        imports=[
            *(["from pathlib import Path\n"] if draft.saved else []),
            "import torch",
            *sorted(draft.imports),
        ],
        config=(writer.SAME_DRAWS if showing.is_random else {}) | dict(_changed_settings()),
        definitions=[
            *([_LOAD] if draft.holds_tensors else []),
            *draft.definitions,
            run_of(draft, showing, loads=bool(draft.saved)),
        ],
        body=[
            f"eager, compiled = run(graph), run({compiled})",
            check_of(showing) or r'print(f"eager {eager}\ncompiled {compiled}")',
        ],
    )


def write(path: str, text: str, draft: ScriptParts) -> tuple[str, ...]:
    """Writes a script and its tensors, and returns the files that it wrote."""
    script, beside = Path(path), Path(path).with_suffix(".pt")
    if draft.saved:
        torch.save(draft.saved, beside)
    script.write_text(text, "utf-8")
    return (str(script), str(beside)) if draft.saved else (str(script),)


def draft_of_whole(graph: GraphModule, sample: Sample) -> ScriptParts:
    graph = GraphModule(graph, copy.deepcopy(graph.graph))
    for node in graph.graph.find_nodes(op="placeholder"):
        short = _DYNAMOS_SPELLING.sub("", node.name)
        if short != node.name and short not in RESERVED:
            node._rename(short)
    saved: dict[str, torch.Tensor] = {}
    imports: set[str] = set()
    definitions = list(functions(graph, "graph", imports, saved))
    holds_tensors = bool(saved)
    names = [node.name for node in graph.graph.find_nodes(op="placeholder")]

    def spelled(name: str, value: torch.Tensor, requires_grad: bool, _: str) -> str:
        return exactly(name, value, requires_grad, saved)

    return ScriptParts(
        imports=imports,
        definitions=definitions,
        inputs=list(made_inputs(names, sample.inputs, spelled)),
        names=names,
        arguments=[
            name if getattr(value, "grad_fn", None) is None else f"{name}.clone()"
            for name, value in zip(names, sample.inputs, strict=True)
        ],
        saved=saved,
        holds_tensors=holds_tensors,
        dynamic=any(type(value) is int for value in sample.inputs),
    )


def functions(
    graph: GraphModule, name: str, imports: set[str], saved: dict[str, Any]
) -> Iterator[str]:
    """Yields the source of the graph's function, after those of its subgraphs.

    FX's own code is freed of `self`, annotations and `x = None`.
    """
    code = graph.graph.python_code("self")
    source = code.src[code.src.index("def forward") :]
    for attribute in dict.fromkeys(re.findall(r"\bself\.(\w+)", source)):
        part = getattr(graph, attribute)
        if isinstance(part, GraphModule):
            yield from functions(part, f"{name}_{attribute}", imports, saved)
        spelled = (
            f"{name}_{attribute}"
            if isinstance(part, GraphModule)
            else _held(attribute, part, saved)
        )
        source = re.sub(rf"\bself\.{attribute}\b", spelled.replace("\\", r"\\"), source)
    (function,) = ast.parse(source).body
    assert isinstance(function, ast.FunctionDef)
    inputs = [node.name for node in graph.graph.find_nodes(op="placeholder")]
    given = {argument.arg for argument in function.args.args}

    def is_needed(statement: ast.stmt) -> bool:
        value = statement.value if isinstance(statement, ast.Assign) else None
        frees = isinstance(value, ast.Constant) and value.value is None
        return not (frees or (isinstance(value, ast.Name) and value.id in given - {*inputs}))

    function.name, function.returns = name, None
    function.args = ast.arguments([], [ast.arg(one) for one in inputs], None, [], [], None, [])
    function.body = [statement for statement in function.body if is_needed(statement)]
    used = {node.id for node in ast.walk(function) if isinstance(node, ast.Name)}
    for known, value in code.globals.items():
        if known in used - {"torch"}:
            imports.add(
                torch.fx.graph_module._format_import_statement(
                    known, value, torch.package.sys_importer
                )
            )
    yield ast.unparse(function)


def made_inputs(names: Sequence[str], inputs: Sequence[Any], spelled: Speller) -> Iterator[str]:
    """Yields the lines that make these inputs, with their strides and their sharing of memory."""
    storages: dict[int, str] = {}
    owners = [x.untyped_storage()._cdata if isinstance(x, torch.Tensor) else 0 for x in inputs]
    for name, given, owner, copied in zip(names, inputs, owners, copies(inputs)[0], strict=True):
        if not isinstance(given, torch.Tensor):
            yield f"{name} = {syntax.spelled(given)}"
        elif (
            owners.count(owner) == 1
            and (kept := copied.detach().clone()).stride() == given.stride()
        ):
            yield f"{name} = {spelled(name, kept, given.requires_grad, name)}"
        else:
            if owner not in storages:
                storages[owner] = f"{name}_memory"
                size = copied.untyped_storage().nbytes() // copied.element_size()
                whole = copied.detach().as_strided((size,), (1,), 0)
                yield f"{storages[owner]} = {spelled(storages[owner], whole, False, name)}"
            layout = f"{tuple(given.shape)}, {given.stride()}, {copied.storage_offset()}"
            ending = ".requires_grad_()" if given.requires_grad else ""
            yield f"{name} = {storages[owner]}.as_strided({layout}){ending}"


def exactly(name: str, value: torch.Tensor, requires_grad: bool, saved: dict[str, Any]) -> str:
    """Returns an expression for this very tensor, which may look it up in `saved`."""
    ending = ".requires_grad_()" if requires_grad else ""
    if 0 < value.numel() <= _MOST_INLINE and value.is_contiguous() and value.isfinite().all():
        inline = tensors.exactly(value) + ending
        if len(f"    {name} = {inline}") <= syntax.WIDTH:
            return inline
    saved[name] = value
    return f"saved[{name!r}]{ending}"


def _held(name: str, value: Any, saved: dict[str, Any]) -> str:
    return exactly(name, value, False, saved) if isinstance(value, torch.Tensor) else repr(value)


def run_of(draft: ScriptParts, showing: Showing | None = None, *, loads: bool = False) -> str:
    """Returns the function `run`, which calls a function and returns the value that is wrong."""
    result = "output" if draft.outputs == 1 else "outputs"
    call = f"function({', '.join(draft.arguments)})"
    body = [*([_LOAD] if loads else []), writer.seed(0), *draft.inputs]
    body.append(writer.within(draft.modes, call if draft.outputs == 0 else f"{result} = {call}"))
    if not showing:
        return writer.function("run", ["function"], body)

    def named(key: Key) -> str:
        if key.role == "output":
            return result if draft.outputs == 1 else f"{result}[{key.index}]"
        return draft.names[key.index] + (".grad" if key.role == "gradient" else "")

    if showing.fault.is_backward:
        body += _backward(result, showing)
    values = [named(key) for key in (showing.fault.key, showing.fault.other) if key]
    if values[1:]:
        values = [f"{value}.untyped_storage().data_ptr()" for value in values]
    return writer.function("run", ["function"], [*body, f"return {' == '.join(values)}"])


def _backward(result: str, showing: Showing) -> Iterator[str]:
    if showing.is_random:
        yield writer.seed(1)
    if result == "output":
        yield "output.backward(torch.randn(output.shape).to(output))"
        return
    if not showing.all_have_gradients:
        yield "heads = [y for y in outputs if torch.is_tensor(y) and y.requires_grad]"
    heads = "outputs" if showing.all_have_gradients else "heads"
    yield f"torch.autograd.backward({heads}, [torch.randn(y.shape).to(y) for y in {heads}])"


def check_of(showing: Showing) -> str:
    """Returns a check that allows a fraction of the error seen, to leave room for rounding.

    There is none where no check could be trusted to pass once the bug is fixed.
    """
    fault, largest = showing.fault, showing.fault.difference.largest
    if fault.other:
        return 'assert compiled == eager, f"shares memory: eager {eager}, compiled {compiled}"'
    if showing.is_random:
        return ""
    if fault.difference.aspect != "value" or not math.isfinite(largest):
        return writer.assert_close("compiled", "eager", **writer.tolerances("half"), equal_nan=True)
    if fault.ratio < 50:  # too near rounding for one number to tell them apart on other builds
        return ""
    allowed = float(f"{largest / 8:.2g}")
    return writer.assert_close("compiled", "eager", rtol=0, atol=allowed, equal_nan=True)


def has_public_name(backend: Any) -> bool:
    return _name_of(backend) in torch.compiler.list_backends(exclude_tags=())


def _name_of(backend: Any) -> str:
    return getattr(backend, "compiler_name", "inductor")


def _options(backend: Any, dynamic: bool) -> dict[str, Any]:
    options: dict[str, Any] = {}
    if _name_of(backend) != "inductor" and has_public_name(backend):
        options["backend"] = _name_of(backend)
    config = getattr(backend, "config", {})
    plain = {k: v for k, v in config.items() if isinstance(v, (str, int, float))}
    plain.pop("triton.cudagraphs", None)  # lockstep saw the fault without them
    return options | ({"options": plain} if plain else {}) | ({"dynamic": True} if dynamic else {})


def _changed_settings() -> Iterator[tuple[str, object]]:
    """Yields the settings that the program changed, as far as they can be written down."""
    for config in (torch._dynamo.config, torch._inductor.config, torch._functorch.config):
        for line in config.codegen_config().splitlines():
            with suppress(SyntaxError, ValueError, KeyError):
                name, _, spelled = line.removeprefix(f"{config.__name__}.").partition(" = ")
                value, is_ours = ast.literal_eval(spelled), name.endswith("_cache")
                changed = value != config._config[name].default and not is_ours
                if changed and isinstance(value, (str, int, float)):
                    yield f"{config.__name__}.{name}", value
