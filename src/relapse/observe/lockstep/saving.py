"""This module writes a faulty graph and its inputs as a script that needs nothing but torch."""

import ast
import copy
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from torch.fx import GraphModule

from relapse.observe.lockstep.accuracy import Fault
from relapse.observe.lockstep.replay import copies
from relapse.observe.lockstep.sample import Sample
from relapse.process.environment import FOR_FORKING, compiler_settings
from relapse.source import tensors, writer

_MOST_INLINE = 64  # elements of a tensor that is written out in the script
_DYNAMOS_SPELLING = re.compile(r"^l_(self_(?=\w))?|(?<=_)(modules|parameters|buffers)_(?=\w)")
_LOAD = 'saved = torch.load(Path(__file__).with_suffix(".pt"))'
_DOCSTRING = """A graph that torch.compile gets wrong, with the inputs that it had.

`relapse check` judges this script, and `relapse minimize` cuts it down.
"""


def save(graph: Any, backend: Any, sample: Sample, fault: Fault) -> tuple[str, ...]:
    """Returns the files that it wrote. There are none for an exported model."""
    if not isinstance(graph, GraphModule):
        return ()
    script, graph = Path(sample.plan.save_repro), GraphModule(graph, copy.deepcopy(graph.graph))
    for node in graph.graph.find_nodes(op="placeholder"):
        if (short := _DYNAMOS_SPELLING.sub("", node.name)) != node.name:
            node._rename(short)
    saved: dict[str, torch.Tensor] = {}
    imports: set[str] = set()
    functions = list(_functions(graph, "graph", imports, saved))
    names = [node.name for node in graph.graph.find_nodes(op="placeholder")]
    if saved:  # so far, it has only what the graph itself holds
        functions.insert(0, _LOAD)
    body = [*_inputs(names, sample.inputs, saved), *_call(names, sample, fault)]
    if saved:
        body.insert(0, _LOAD)
    compiled = writer.compiled("graph", _options(backend, sample))
    text = writer.script(
        docstring=_DOCSTRING,
        environment={n: v for n, v in compiler_settings().items() if n not in FOR_FORKING},
        imports=[
            *(["from pathlib import Path\n"] if saved else []),
            "import torch",
            *sorted(imports),
        ],
        config=(writer.SAME_DRAWS if sample.is_random else {}) | dict(_changed_settings()),
        definitions=[*functions, writer.function("run", ["function"], [writer.seed(0), *body])],
        body=[
            f"eager, compiled = run(graph), run({compiled})",
            r'print(f"eager {eager}\ncompiled {compiled}")',
            "" if sample.is_random else _check(fault),
        ],
    )
    if saved:
        torch.save(saved, script.with_suffix(".pt"))
    script.write_text(text, "utf-8")
    return (str(script), str(script.with_suffix(".pt"))) if saved else (str(script),)


def _functions(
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
            yield from _functions(part, f"{name}_{attribute}", imports, saved)
        spelled = (
            f"{name}_{attribute}"
            if isinstance(part, GraphModule)
            else _value(attribute, part, saved)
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


def _inputs(names: list[str], inputs: Any, saved: dict[str, Any]) -> Iterator[str]:
    storages: dict[int, str] = {}
    for name, given, copied in zip(names, inputs, copies(inputs)[0], strict=True):
        if not isinstance(given, torch.Tensor):
            yield f"{name} = {given!r}"
            continue
        storage = given.untyped_storage()._cdata
        others = (x for x in inputs if isinstance(x, torch.Tensor) and x is not given)
        if (
            any(other.untyped_storage()._cdata == storage for other in others)
            or not given.is_contiguous()
        ):
            if storage not in storages:
                storages[storage] = f"{name}_memory"
                size = copied.untyped_storage().nbytes() // copied.element_size()
                whole = copied.detach().as_strided((size,), (1,), 0)
                yield f"{storages[storage]} = {_value(storages[storage], whole, saved)}"
            layout = f"{tuple(given.shape)}, {given.stride()}, {copied.storage_offset()}"
            spelled = f"{storages[storage]}.as_strided({layout})"
        else:
            spelled = _value(name, given.detach().clone(), saved)
        yield (
            f"{name} = {spelled}.requires_grad_()" if given.requires_grad else f"{name} = {spelled}"
        )


def _value(name: str, value: Any, saved: dict[str, Any]) -> str:
    if not isinstance(value, torch.Tensor):
        return repr(value)
    if not 0 < value.numel() <= _MOST_INLINE or not value.isfinite().all():
        saved[name] = value
        return f"saved[{name!r}]"
    return tensors.exactly(value)


def _call(names: list[str], sample: Sample, fault: Fault) -> Iterator[str]:
    given = (
        name if getattr(value, "grad_fn", None) is None else f"{name}.clone()"
        for name, value in zip(names, sample.inputs, strict=True)
    )
    yield writer.within(writer.modes_in_force(torch), f"outputs = function({', '.join(given)})")
    role, index = fault.key
    if role == "gradient":
        yield "heads = [out for out in outputs if torch.is_tensor(out) and out.requires_grad]"
        yield writer.seed(1)
        yield "torch.autograd.backward(heads, [torch.randn(h.shape).to(h) for h in heads])"
        yield f"return {names[index]}.grad"
    else:
        yield f"return outputs[{index}]" if role == "output" else f"return {names[index]}"


def _check(fault: Fault) -> str:
    """Returns a check that allows a fraction of the error seen, to leave room for rounding."""
    largest = fault.difference.largest
    if fault.difference.aspect != "value" or not math.isfinite(largest):
        return writer.assert_close("compiled", "eager", **writer.tolerances("half"), equal_nan=True)
    if fault.ratio < 50:  # too near rounding for one number to tell them apart on other builds
        return ""
    allowed = float(f"{largest / 8:.2g}")
    return writer.assert_close("compiled", "eager", rtol=0, atol=allowed, equal_nan=True)


def _options(backend: Any, sample: Sample) -> dict[str, Any]:
    name, options = getattr(backend, "compiler_name", "inductor"), {}
    if name != "inductor" and name in torch.compiler.list_backends(exclude_tags=()):
        options["backend"] = name
    config = getattr(backend, "config", {})
    if plain := {k: v for k, v in config.items() if isinstance(v, (str, int, float))}:
        options["options"] = plain
    return options | ({"dynamic": True} if any(type(x) is int for x in sample.inputs) else {})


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
