"""Run a case's repro: eager to make the record, or compiled to be compared with it."""

import importlib.util
import inspect
import random
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from relapse.execution.child import compiler, exceptions, snapshot, worker
from relapse.execution.child.compare import gaps
from relapse.execution.child.snapshot import Leaf, Opaque
from relapse.execution.tasks import CLOCK, TRY, ReproAnswer, RunRepro
from relapse.model.claims import CudaGraphRecorded, Evidence, Returns
from relapse.model.errors import RelapseError
from relapse.model.failure import Failure

Record = Failure | dict[str, dict[str, Leaf]]  # what it raised, or the snapshot of each item


def perform(task: RunRepro) -> ReproAnswer:
    try:
        function = _load(task)
    except Exception as error:
        return ReproAnswer(failure=exceptions.describe(error))
    return _compiled(task, function) if task.compiled else _eager(task, function)


def _load(task: RunRepro) -> Callable[..., Any]:
    # A file that is also a module has a name: Triton and Dynamo look their globals up by it.
    spec = importlib.util.spec_from_file_location(Path(task.path).stem, task.path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    exec(compile(Path(task.path).read_bytes(), task.path, "exec"), vars(module))
    function: Callable[..., Any] = getattr(module, task.function)
    return function


def _takes_export(function: Callable[..., Any]) -> bool:
    return next(iter(inspect.signature(function).parameters), "") == "export"


class _NotExported:
    """`torch.export.export` with the exporter left out."""

    def __init__(self, module: torch.nn.Module, *_: Any, **__: Any) -> None:
        self.module = lambda **_: module
        self.run_decompositions = lambda *_, **__: self


def _call(task: RunRepro, function: Callable[..., Any], tool: object) -> tuple[Record, Any]:
    """The record of one try, and the items that are left out of it for the claims to judge."""
    arguments = dict(task.arguments)
    if "device" in inspect.signature(function).parameters:
        arguments["device"] = task.device
    torch.manual_seed(0)
    random.seed(0)
    try:
        returned = function(tool, **arguments)
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
    except BaseException as error:
        return exceptions.describe(error), {}

    items = dict(returned) if type(returned) is dict else {"result": returned}
    claimed = [c.item for c in (*task.claims, *task.preconditions) if isinstance(c, Returns)]
    withheld = {item: items.pop(item) for item in claimed if item in items}
    found = {item: dict(snapshot.walk(str(item), value)) for item, value in items.items()}
    leaves = snapshot.Camera().snapshot({k: v for part in found.values() for k, v in part.items()})
    for path, leaf in leaves.items():
        if isinstance(leaf.value, Opaque):
            raise RelapseError(f"{path} is a {leaf.value.type}. A repro returns plain data.")
    if not task.compiled and all(value is None for value in items.values()):
        raise RelapseError("The repro returns nothing to compare. Return what it computed.")
    return {str(item): {p: leaves[p] for p in part} for item, part in found.items()}, withheld


def _eager(task: RunRepro, function: Callable[..., Any]) -> ReproAnswer:
    record, _ = _call(
        task, function, _NotExported if _takes_export(function) else compiler.identity
    )
    if isinstance(record, Failure) and not (
        task.eager_raises and task.eager_raises.matches(record)
    ):
        return ReproAnswer(failure=record)
    if task.must_raise and not isinstance(record, Failure):
        raise RelapseError(f"Eager returns, though the case declares {task.eager_raises}.")
    snapshot.save(record, task.record)
    return ReproAnswer()


def _compiled(task: RunRepro, function: Callable[..., Any]) -> ReproAnswer:
    stand_in, exported = compiler.Compiler(task.tuning), []

    def export(*args: Any, **kwargs: Any) -> Any:
        worker.send(CLOCK)
        exported.append(torch.export.export(*args, **kwargs))
        return exported[-1]

    eager = snapshot.load(task.record)  # now, since a crash can leave torch unusable
    statements = (*task.claims, *task.preconditions)
    needs_count = any(isinstance(statement, CudaGraphRecorded) for statement in statements)
    cuda_graphs = compiler.count_cuda_graphs() if needs_count else int
    compiler.on_first_compile(lambda: worker.send(CLOCK))
    for tries in range(1, task.tries + 1):
        worker.send(TRY)
        record, withheld = _call(task, function, export if _takes_export(function) else stand_in)
        if isinstance(record, Failure) and any(fix.matches(record) for fix in task.accepts):
            return ReproAnswer(tries=tries)  # a diagnostic that eager lacks is its own proof
        if failure := _difference(eager, record, task):
            return ReproAnswer(failure=failure, tries=tries)

    passed = ReproAnswer(tries=task.tries)
    if compiler.suppresses_errors():
        return replace(passed, unproven="Dynamo's suppress_errors was on, which hides failures")
    if not stand_in.graphs:
        if not (exported or (task.graphless and stand_in.calls)):
            return replace(passed, unproven="it passed, but its `compile` made no graph")
        if not compiler.compiler_is_on():
            return replace(passed, unproven="it passed, but the compiler was off")

    evidence = Evidence(compiler.generated_code() if statements else "", cuda_graphs(), withheld)
    for precondition in task.preconditions:
        if not precondition.holds(evidence):
            return replace(passed, unmet=precondition.says)
    for claim in task.claims:
        if not claim.holds(evidence):
            return replace(passed, failure=Failure("claim", claim.says))
    return passed


def _difference(eager: Record, compiled: Record, task: RunRepro) -> Failure | None:
    if isinstance(compiled, Failure):
        agrees = isinstance(eager, Failure) and _raised_alike(eager, compiled, task.path)
        return None if agrees else compiled
    if isinstance(eager, Failure):
        return Failure("mismatch", "raises", f"eager raises {eager}; compiled returns", "result")
    if list(eager) != list(compiled):
        detail = f"eager returns {list(eager)}, compiled {list(compiled)}"
        return Failure("mismatch", "structure", detail, "result")

    item_of = {path: item for item, part in eager.items() for path in part}
    want, got = ({k: v for p in side.values() for k, v in p.items()} for side in (eager, compiled))
    found = [gap for gap in gaps(want, got, task.comparison) if gap.distance > 1]
    if not found:
        return None
    items = ", ".join(dict.fromkeys(item_of[gap.path] for gap in found))
    details = "\n".join(f"{gap.path}: {gap.detail}" for gap in found[:10])
    return Failure("mismatch", found[0].aspect, details, items)


def _raised_alike(eager: Failure, compiled: Failure, path: str) -> bool:
    """A kernel's bounds check has its own type and words, so only the call must be the same."""

    def call_site(failure: Failure) -> str:
        return failure.traceback.rpartition("Traceback (most")[2].partition(path)[2].split("\n")[0]

    broke = exceptions.is_from_compiler(compiled) or compiled.blames_machine
    return not broke and call_site(eager) == call_site(compiled)
