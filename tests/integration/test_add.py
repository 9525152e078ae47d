import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from relapse.judge.options import Options
from relapse.model.program import Program
from relapse.model.verdict import Verdict
from relapse.workflows import suite
from relapse.workflows.conventions import problems
from relapse.workflows.run.testing import run_test
from support.suites import IMPORT_PATH

PYPROJECT = Path(__file__).parents[2] / "pyproject.toml"
SCRIPT = """\
import torch

def price(x):
    # by someone
    return x * round(x.shape[0], -1)

print(torch.compile(price, backend="eager", dynamic=True)(torch.ones(17)))
"""
ISSUE = {
    "number": 198064,
    "title": "[dynamo] round() of a symbolic size ignores negative digits",
    "author": {"login": "someone"},
    "body": f"```\nnot Python at all\n```\n```python\n{SCRIPT}```",
}


@pytest.fixture
def issue(tmp_path):
    (tmp_path / "issue.json").write_text(json.dumps(ISSUE))
    return "issue.json"


@pytest.mark.pinned_torch
def test_an_issue_becomes_a_known_failure_with_controls(relapse, pool, tmp_path, issue):
    shutil.copy(PYPROJECT, tmp_path)
    done = relapse("add", issue, "--issue=198064", "-j1", "--json", input="y\n")
    assert done.returncode == 0, done.stderr
    assert "took code block 2 of 2" in done.stderr

    (case,) = suite.load(tmp_path)
    assert json.loads(done.stdout)["repro"] == str(case.repro)
    assert case.id == "dynamo/round_symbolic_size_ignores_198064::test_round_symbolic_size_ignores"
    assert problems(case) == []
    assert not case.declared.graphless
    assert "someone" not in case.repro.read_text() + case.module.read_text()
    assert "relapse.plugin" in (tmp_path / "conftest.py").read_text()
    for action in (["check", "--ignore-noqa"], ["format", "--check"]):
        ruff = [sys.executable, "-m", "ruff", *action]
        assert subprocess.run(ruff, cwd=tmp_path).returncode == 0

    verdicts = {
        v.name: run_test(Program.of(v), pool, Options())[0].verdict for v in case.variants()
    }
    assert verdicts.pop("cpu-compiled") is Verdict.KNOWN
    assert "cpu-control-no_dynamic" in verdicts
    assert 'def run(compile, device="cpu", *, size=' in case.repro.read_text()
    assert set(verdicts.values()) == {Verdict.PASS}


@pytest.mark.pinned_torch
@pytest.mark.long
def test_with_no_budget_the_layer_is_still_found_and_the_printed_command_runs_the_case(
    relapse, tmp_path
):
    (tmp_path / "report.py").write_text(
        "import torch\n"
        "def f(x):\n"
        "    y = x * 2\n"
        "    return y, y + 1\n"
        "y, z = torch.compile(f)(torch.ones(2, requires_grad=True))\n"
        "torch.autograd.grad(z.sum(), y)\n"
    )
    done = relapse("add", "report.py", "--issue=132929", "-y", "-j1", "--budget=0")
    assert done.returncode == 0, done.stderr
    (case,) = suite.load(tmp_path)
    assert (case.declared.layer, case.area) == ("aotautograd", "aotautograd")
    assert "note: the budget ended" in done.stdout
    assert "torch.ones(2, requires_grad=True, device=device)" in case.repro.read_text()

    command = shlex.split(done.stdout.splitlines()[-1].removeprefix("run it with: "))
    env = {**os.environ, "PYTHONPATH": IMPORT_PATH}
    ran = subprocess.run(
        [sys.executable, "-m", *command], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert (ran.returncode, "1 xfailed" in ran.stdout) == (0, True), ran.stdout


@pytest.mark.pinned_torch
@pytest.mark.long
def test_a_crash_in_a_function_that_returns_nothing_becomes_a_case(relapse, tmp_path):
    (tmp_path / "report.py").write_text(
        "import torch\n"
        "class Net(torch.nn.Module):\n"
        "    def __getattr__(self, key):\n"
        "        try:\n"
        "            return super().__getattr__(key)\n"
        "        except AttributeError:\n"
        "            return self.extras[key]\n"
        "    def forward(self):\n"
        "        pass\n"
        "torch.compile(Net(), backend='eager')()\n"
    )
    done = relapse("add", "report.py", "--issue=183890", "-y", "-j1", "--budget=0")
    assert done.returncode == 0, done.stderr
    assert [one.type for one in suite.load(tmp_path)[0].declared.signatures] == ["RecursionError"]


@pytest.mark.pinned_torch
@pytest.mark.long
def test_a_missing_rejection_becomes_a_case_that_declares_what_eager_raises(
    relapse, pool, tmp_path
):
    function = "lambda x, rows: x.index_add(0, rows, torch.ones(1))"
    add = f"torch.compile({function}, backend='aot_eager_decomp_partition')"
    (tmp_path / "report.py").write_text(
        f"import torch\nprint({add}(torch.zeros(3), torch.tensor([-1])))\n"
    )
    done = relapse("add", "report.py", "--issue=185885", "--yes", "-j1", "--budget=0")
    assert done.returncode == 0, done.stderr
    (case,) = suite.load(tmp_path)
    assert case.declared.eager_raises and case.declared.fails.aspect == "raises"
    assert "True.clone" not in case.repro.read_text()
    verdicts = [run_test(Program.of(v), pool, Options())[0].verdict for v in case.variants()]
    assert verdicts[:2] == [Verdict.PASS, Verdict.KNOWN]


@pytest.mark.parametrize("answer", ["n\n", ""])
def test_the_code_is_shown_and_nothing_runs_without_a_yes(relapse, tmp_path, answer):
    (tmp_path / "report.py").write_text("open('ran', 'w')\n")
    done = relapse("add", "report.py", "--issue=7", input=answer)
    assert done.returncode == 128
    assert "open('ran', 'w')" in done.stderr and "--yes" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["report.py"]


def test_a_report_that_has_a_case_already_is_refused(relapse, tmp_path, issue):
    module = tmp_path / suite.MODULES / "shapes" / "test_mine_198064.py"
    module.parent.mkdir(parents=True)
    module.write_text("mine")
    done = relapse("add", issue, "--issue=198064", "--yes")
    assert (done.returncode, "already covers" in done.stderr) == (128, True)
    assert module.read_text() == "mine"


def test_a_number_that_is_not_the_reports_is_refused(relapse, issue):
    done = relapse("add", issue, "--issue=7", "--yes")
    assert (done.returncode, "is report 198064, not 7" in done.stderr) == (128, True)
