import ast
from pathlib import Path

import pytest

from relapse import CodeLacks, Control, FailedClaim, Raises, Releases, regression
from relapse.source.candidate import Candidate
from relapse.workflows import suite
from relapse.workflows.conventions import problems
from relapse.workflows.vary.neighbours import numbers_passed_in

ROOT = Path(__file__).parents[2]

REPRO = '''\
"""Adding one crashes.

https://example.org/issues/7
"""
import random
import torch

def run(compile, device="cpu", *, size=2):
    return compile(lambda x: x + 1)(torch.ones(size, device=device))

if __name__ == "__main__":
    run(torch.compile)
'''

DECLARED = regression(
    issue=7,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises("KeyError", "one"),
    broken=Releases(),
    controls={"longer": {"size": 3}},
)


@pytest.fixture
def problems_with(tmp_path):
    def check(source=REPRO, name="crash_7", **changes):
        repro = tmp_path / "repros" / "dynamo" / f"{name}.py"
        repro.parent.mkdir(parents=True)
        repro.write_text(source)
        module = tmp_path / suite.MODULES / "dynamo" / f"test_{name}.py"
        return problems(suite.locate(DECLARED.but(**changes), "test_it", module))

    return check


def test_every_module_declares_a_case_and_keeps_the_conventions():
    cases = suite.load(ROOT)
    assert sorted({case.module for case in cases}) == suite.modules(ROOT) != []
    assert {case.id: found for case in cases if (found := problems(case))} == {}


def test_no_case_has_its_own_parameters_made_dynamic():
    """A literal stays one under `dynamic=True`, so such a parameter can be the real trigger."""
    passing_in = set()
    for case in suite.load(ROOT):
        program = Candidate(case.repro.read_text())
        keywords = set(map(ast.unparse, program.every(ast.keyword)))
        is_dynamic = keywords & {"dynamic=True", "dynamic=dynamic"}
        if is_dynamic and numbers_passed_in(program, case.declared.function):
            passing_in.add(case.name)
    # With a literal this one fails too, but so far only an emulated GPU has run that.
    assert passing_in <= {"truncated_size_clamped_int32_126537"}


def test_every_repro_has_its_module():
    assert set((ROOT / "repros").rglob("*.py")) == {case.repro for case in suite.load(ROOT)}


def test_no_report_has_two_modules():
    numbers = [module.stem.rpartition("_")[2] for module in suite.modules(ROOT)]
    assert [number for number in numbers if number.isdigit() and numbers.count(number) > 1] == []


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"source": "\ufeff" + REPRO.replace("\n", "\r\n")},
        {"source": REPRO.replace("issues/7", "t/8"), "also": 8},
        {"source": REPRO.replace("*, size=2", "**sizes")},
        {"name": "crash", "issue": None, "found_from": 6},
        {"fails": Raises("AssertionError", inside="indexer")},
        {"fails": FailedClaim("it is fused"), "claims": CodeLacks("it is fused", "aten")},
        {"controls": {"static": Control(compile={"dynamic": False})}},
    ],
)
def test_a_sound_case_has_no_problems(problems_with, changes):
    assert problems_with(**changes) == []


@pytest.mark.parametrize(
    ("old", "new", "advice"),
    [
        ("Adding one crashes.", "", "with the claim"),
        ("Adding one crashes.", "Adding one\ncrashes.", "on a line of its own"),
        ("issues/7", "issues/77", "that of report 7"),
        ("import random", "import relapse", "imports relapse"),
        ("import random", "def f():\n    from numpy.linalg import inv", "imports numpy.linalg"),
        ("import random", "from . import torch", "imports ."),
        ('__name__ == "__main__"', "True", "__main__"),
        ("def run", "def main", "no function `run`"),
        ("run(compile,", "run(jit,", "first parameter"),
        ('device="cpu", ', "", "parameter `device`"),
    ],
)
def test_a_fault_in_the_repro_is_named(problems_with, old, new, advice):
    (problem,) = problems_with(REPRO.replace(old, new))
    assert advice in problem


@pytest.mark.parametrize(
    ("changes", "advice"),
    [
        ({"name": "crash_8"}, "<symptom>_7"),
        ({"name": "Crash_7"}, "lower case"),
        ({"controls": {}, "devices": "cpu"}, "Add a control"),
        ({"controls": {"longer": Control({"size": 3}, devices="cpu")}}, "runs on cuda"),
        ({"controls": {"typo": {"sise": 3}}}, "parameter `sise`"),
        ({"eager_arguments": {"dense": True}}, "parameter `dense`"),
        ({"arguments": {"size": 3}}, "longer changes nothing"),
        ({"fails": Raises("KeyError")}, "Any KeyError"),
        ({"fails": {"2.8.0": DECLARED.fails, "2.9.0": Raises("OSError", ".+")}}, "Any OSError"),
        ({"fails": FailedClaim("it is fused")}, "No claim says"),
    ],
)
def test_a_fault_in_the_module_is_named(problems_with, changes, advice):
    (problem,) = problems_with(**changes)
    assert advice in problem
