"""A user's program runs with the user's compiler settings and standard input."""

import json
import subprocess
import sys

import pytest

from relapse.model.outcome import State
from relapse.process.environment import compiler_settings
from relapse.storage.digests import digest_of
from support.programs import script

FREEZING = {"TORCHINDUCTOR_FREEZING": "1"}
WRONG_IF_FREEZING = """
import torch
import torch._inductor.config

def backend(graph, _):
    factor = 2 if torch._inductor.config.freezing else 1
    return lambda *given: [factor * y for y in graph(*given)]

print(torch.compile(lambda x: x + 1, backend=backend)(torch.ones(2)))
"""
FROZEN = """
import torch

model = torch.nn.Linear(8, 8).eval()
fast, x = torch.compile(model), torch.randn(2, 8)
with torch.no_grad():
    fast(x)
    model.weight.mul_(2)
    fast(x)
"""


def test_only_what_turns_the_compiler_off_or_names_a_cache_is_not_kept():
    others = ("TORCH_COMPILE_DISABLE", "TORCHDYNAMO_DISABLE", "TORCHINDUCTOR_CACHE_DIR", "HOME")
    assert compiler_settings(dict.fromkeys(others, "1") | FREEZING) == FREEZING


def test_a_setting_changes_the_digest(tmp_path, monkeypatch):
    usual = digest_of(script(tmp_path, WRONG_IF_FREEZING))
    monkeypatch.setenv("TORCHINDUCTOR_FREEZING", "1")
    assert digest_of(script(tmp_path, WRONG_IF_FREEZING)) != usual


@pytest.mark.long
def test_a_fork_has_the_setting_and_the_next_program_does_not(pool, tmp_path, monkeypatch):
    usual = script(tmp_path, WRONG_IF_FREEZING)
    monkeypatch.setenv("TORCHINDUCTOR_FREEZING", "1")
    assert pool.judge(script(tmp_path, WRONG_IF_FREEZING)).state is State.BUG
    assert pool.judge(usual).state is State.PASSES


@pytest.mark.long
def test_check_keeps_the_settings_and_the_input_and_says_so(relapse, tmp_path):
    (tmp_path / "job.py").write_text(f"assert input() == 'go'{WRONG_IF_FREEZING}")
    env = FREEZING | {"TORCH_COMPILE_DISABLE": "1"}
    done = relapse("check", "job.py", "--json", "--save-repro=saved.py", env=env, input="go\n")
    answer = json.loads(done.stdout)
    assert (answer["answer"], answer["env"]) == ("present", FREEZING)
    assert "TORCHINDUCTOR_FREEZING=1" in answer["notes"][-1]
    assert "os.environ['TORCHINDUCTOR_FREEZING'] = '1'" in (tmp_path / "saved.py").read_text()


@pytest.mark.long
def test_a_minimized_script_fails_without_the_environment(relapse, tmp_path):
    (tmp_path / "job.py").write_text(WRONG_IF_FREEZING)
    done = relapse("minimize", "job.py", "-o", "small.py", "--budget=0", "-j1", env=FREEZING)
    assert done.returncode == 0, done.stderr
    alone = subprocess.run([sys.executable, tmp_path / "small.py"], capture_output=True, text=True)
    assert "Tensor-likes are not close" in alone.stderr


@pytest.mark.long
def test_an_added_case_makes_the_setting_in_its_repro(relapse, tmp_path):
    for folder in ("repros", "tests/regressions"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "job.py").write_text(FROZEN)
    done = relapse("add", "job.py", "--issue=1", "-y", "--budget=0", "-j1", "--json", env=FREEZING)
    assert done.returncode == 0, done.stderr
    (repro,) = (tmp_path / "repros").rglob("*_1.py")
    assert "freezing" in repro.read_text()
