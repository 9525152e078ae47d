"""A repro that was written for another torch is skipped, and so neither red nor fixed."""

import pytest

from relapse.judge.options import Options
from relapse.model.program import Program
from relapse.model.verdict import Verdict
from relapse.workflows import suite
from relapse.workflows.run.testing import run_test
from support.suites import Suite

REPRO = """
import torch
def run(compile):
    {}
    return compile(lambda x: x + 1, backend="eager")(torch.ones(1))
"""
INDUCTOR = "torch._inductor.config"


@pytest.fixture
def results_with(pool, tmp_path):
    def results(line, fields=""):
        Suite(tmp_path).add("private", fields=fields, source=REPRO.format(line))
        (case,) = suite.load(tmp_path)
        return [run_test(Program.of(v), pool, Options())[0] for v in case.variants()]

    return results


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("from torch._gone.utils import helper", "torch._gone"),
        ("from torch._dynamo.utils import gone", "torch._dynamo.utils.gone"),
        ("torch._dynamo.utils.gone = 1", "torch._dynamo.utils.gone"),
        ("torch.Tensor._gone", "torch.Tensor._gone"),
        (f"{INDUCTOR}.test_configs.gone = 1", f"{INDUCTOR}.test_configs.gone"),
        ("compile(abs, options={'triton.gone': 1})", f"{INDUCTOR}.triton.gone"),
    ],
)
def test_each_test_of_a_repro_is_skipped_with_the_name_that_the_build_lacks(
    results_with, line, name
):
    seen = {(result.verdict, result.reason) for result in results_with(line)}
    assert seen == {(Verdict.SKIPPED, f"needs {name}, which this build lacks")}


def test_a_controls_unknown_option_skips_that_control_alone(results_with):
    control = 'controls={"new": Control(compile={"options": {"gone": 1}})}'
    results = results_with(f"{INDUCTOR}.triton.cudagraphs = False", control)
    assert [result.verdict for result in results] == [Verdict.PASS, Verdict.FIXED, Verdict.SKIPPED]
