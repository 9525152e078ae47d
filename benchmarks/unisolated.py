"""Run tests one after another in this process, as a suite without Relapse would.

    python benchmarks/unisolated.py OUTPUT MODULE::FORM::VARIANT...

The running and comparing are Relapse's own, so that isolation is the only difference.
"""

import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import torch

from relapse.execution.child import repro, worker
from relapse.judge.options import Options
from relapse.workflows import cases, suite


def passes(variant, record):
    task = cases.task_for(variant, Options(), record)
    answer = repro.perform(task)
    if variant.role != "eager":
        answer = repro.perform(replace(task, compiled=True))
        torch._dynamo.reset()
    torch.set_default_dtype(torch.float32)
    return answer.failure is None


def main(output, *names):
    worker._channel = os.open(os.devnull, os.O_WRONLY)
    with tempfile.TemporaryDirectory() as folder, Path(output).open("w") as passed:
        for module, form, name in (name.split("::") for name in names):
            (case,) = (case for case in suite.load_module(Path(module)) if case.form == form)
            (variant,) = (variant for variant in case.variants() if variant.name == name)
            print(passes(variant, Path(folder, "record")), file=passed)


if __name__ == "__main__":
    main(*sys.argv[1:])
