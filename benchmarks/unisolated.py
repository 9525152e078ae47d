"""Run tests one after another in this process, as a suite without Relapse would.

    python benchmarks/unisolated.py OUTPUT MODULE::FORM::VARIANT...

It compares what each repro returns, with Relapse's comparison. It checks no claims.
"""

import inspect
import sys
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import torch

from relapse.model.program import Program
from relapse.observe.enter import entries
from relapse.observe.enter.repeating import seed_generators
from relapse.observe.intercept import compiler
from relapse.observe.values import snapshot
from relapse.observe.values.compare import compare
from relapse.observe.values.walking import walk
from relapse.workflows import suite


def uncompiled(model=None, **options):
    return uncompiled if model is None else model


def unexported(model, *arguments, **options):
    program = SimpleNamespace(module=lambda: model, run_decompositions=lambda *_: program)
    return program


def compiled_with(compile, model=None, **options):
    return partial(compile, **options) if model is None else compile(model, **options)


def result_of(program, compile):
    """A snapshot, or None if it raises."""
    function, keywords = entries.load(program.entry), dict(program.entry.keywords)
    parameters = inspect.signature(function).parameters
    if "export" in parameters:
        compile = unexported if compile is uncompiled else torch.export.export
    if compile is uncompiled:
        keywords |= program.entry.eager_keywords
    if "device" in parameters:
        keywords["device"] = program.settings.device
    seed_generators()
    try:
        return snapshot.take(
            {"result": dict(walk(("result",), function(compile, **keywords)))}, 2**20
        )
    except Exception:
        return None
    finally:
        torch.set_default_dtype(torch.float32)


def passes(program):
    eager = result_of(program, uncompiled)
    if program.role == "eager":
        return eager is not None or bool(program.eager_raises)
    compiled = result_of(program, partial(compiled_with, compiler.Compiler(program.settings)))
    torch._dynamo.reset()
    if eager is None or compiled is None:
        return eager is compiled
    return all(
        found.distance <= 1 for found in compare(eager, compiled, program.comparison).differences
    )


def main(output, *names):
    with Path(output).open("w") as passed:
        for module, form, name in (name.split("::") for name in names):
            (case,) = (case for case in suite.load_module(Path(module)) if case.form == form)
            (variant,) = (variant for variant in case.variants() if variant.name == name)
            print(passes(Program.of(variant)), file=passed)


if __name__ == "__main__":
    main(*sys.argv[1:])
