"""This module calls a repro's function, whose result is compared as its compiled calls are."""

import inspect
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from relapse.model.claims import CudaGraphRecorded, Evidence, Returns
from relapse.model.entries import Repro
from relapse.model.errors import RelapseError
from relapse.model.failure import Item
from relapse.model.trace import RESULT, Call, End, Try
from relapse.observe import exceptions
from relapse.observe.enter import entries
from relapse.observe.enter.missing_names import first_lack
from relapse.observe.enter.repeating import seed_generators
from relapse.observe.intercept import compiler
from relapse.observe.observer import Observer, Reading, ValuesByRole
from relapse.observe.values.walking import Outline, walk
from relapse.source.private_names import option_names, private_names


def run(repro: Repro, observer: Observer) -> End:
    task, withheld = observer.task, dict[str, object]()
    claimed = [claim.item for claim in task.statements if isinstance(claim, Returns)]
    counts_graphs = any(isinstance(claim, CudaGraphRecorded) for claim in task.statements)
    cuda_graphs = compiler.count_cuda_graphs() if counts_graphs and task.compiled else lambda: 0

    def call() -> dict[Any, Any]:
        seed_generators()
        returned = function(tool, **keywords)
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
        items = dict(returned) if type(returned) is dict else {"result": returned}
        withheld.update((item, items.pop(item)) for item in claimed if item in items)
        return items

    try:
        # A look-up may import, which must not disturb the compiled run. Eager's comes first anyway.
        own = [] if task.compiled else private_names(Path(repro.path).read_bytes(), repro.function)
        if lack := first_lack([*own, *option_names(task.settings.compile)]):
            return End(lack=lack)
        function = entries.load(repro)
        parameters, keywords = inspect.signature(function).parameters, dict(repro.keywords)
        keywords |= {} if task.compiled else repro.eager_keywords
        keywords |= {"device": task.settings.device} if "device" in parameters else {}
        tool = observer.interception.compile
        if next(iter(parameters), "") == "export":
            tool = torch.export.export
        for earlier in range(task.tries):
            if earlier:
                observer.write(Try())
                observer.watching = False  # copies and waits would change a race's rate
            items = observer.observe(Call(kind="result", label=RESULT), call, Reading(_by_key))
            observer.flush()
            if observer.recorder.differed:
                break
    except BaseException as error:
        return End(failure=exceptions.describe(error))

    if not task.compiled:
        if all(value is None for value in items.values()):
            raise RelapseError("The repro returns nothing to compare. Return what it computed.")
        return End()
    evidence = Evidence(
        compiler.generated_code() if task.statements else "", cuda_graphs(), withheld
    )
    end = End(untrue=tuple(claim.says for claim in task.statements if not claim.holds(evidence)))
    if task.graphless and observer.compiler and not observer.compiler.graphs:
        return replace(end, compiler_is_on=compiler.compiler_is_on())
    return end


def _by_key(items: dict[Any, Any], most: int) -> ValuesByRole:
    found = {str(key): dict(walk((str(key),), value)) for key, value in items.items()}
    keys: dict[Item, Any] = {("its keys",): Outline(str(list(items)), aspect="structure")}
    return found | {"result": keys | found.get("result", {})}
