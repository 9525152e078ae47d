"""`relapse check` on scripts that need a GPU, written as people paste them into reports."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from support.gpu import skip_without_gpu  # noqa: F401

SCRIPTS = Path(__file__).parents[1] / "scripts" / "cuda"

pytestmark = [pytest.mark.cuda, pytest.mark.slow]


@pytest.mark.parametrize(
    ("script", "case", "symptom"),
    [
        ("inference_mode_matmul.py", "181512", "UntypedStorage"),
        ("two_device_backward.py", "185372::test_two_functions", "already entered"),
        ("side_stream.py", "176486", "torch.Event object"),
        ("rotary_attention.py", "185396::test_default_mode", "complex64"),
    ],
)
def test_a_reporters_script_gets_the_answer_of_its_minimized_case(relapse, script, case, symptom):
    minimized = relapse("check", case, "--device=cuda")
    pasted = relapse("check", SCRIPTS / script, "--json")
    assert minimized.returncode in (0, 1), minimized.stdout + minimized.stderr
    assert pasted.returncode == minimized.returncode, pasted.stdout + pasted.stderr
    assert (symptom in json.loads(pasted.stdout)["reason"]) == (pasted.returncode == 1)


def test_healthy_training_in_bfloat16_with_dropout_raises_no_alarm(relapse):
    checked = relapse("check", SCRIPTS / "healthy_training.py")
    assert checked.returncode == 0, checked.stdout + checked.stderr


@pytest.mark.parametrize("mode", ["reduce-overhead", "max-autotune"])
def test_watching_works_with_cuda_graphs_and_changes_nothing(mode):
    source = {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, SCRIPTS / "watched_training.py", mode]
    done = subprocess.run(command, env={**os.environ, **source}, capture_output=True, text=True)
    assert done.stdout.splitlines()[-2:] == ["absent", "erf"], done.stdout + done.stderr


@pytest.mark.parametrize("command", ["check", "watch"])
def test_a_rank_over_nccl_agrees(relapse, command):
    launch = "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=1"
    done = relapse(command, "-m", "torch.distributed.run", "--", *launch, SCRIPTS / "ranks.py")
    assert done.returncode == 0, done.stdout + done.stderr
