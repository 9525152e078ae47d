"""A user's program sees the GPUs that the user gave it, and the cases are spread over them."""

from dataclasses import replace

import pytest

from relapse.model.entries import OF_A_CASE
from relapse.observe.tasks import RunPlainly
from relapse.process.runner import Runner
from relapse.workflows.shared import targets

# This torch has four GPUs, of which it counts those that are visible.
TORCH = """
import os, types
def _count():
    return len(os.environ.get("CUDA_VISIBLE_DEVICES", "0,1,2,3").split(","))
def ones(*_, device):
    raise RuntimeError("no driver")
__version__, version = "2.13.0", types.SimpleNamespace(git_version="")
cuda = types.SimpleNamespace(device_count=_count)
"""
SHOWS = """
import os, torch
print(torch.cuda.device_count(), os.environ.get("CUDA_VISIBLE_DEVICES"))
"""


@pytest.mark.parametrize(
    ("inherited", "given", "own", "of_a_case"),
    [(None, None, "4 None", "1 1"), ("3,2", None, "2 3,2", "1 2"), ("0", "1,3", "2 1,3", "1 3")],
)
def test_only_a_case_is_narrowed_to_one_gpu(
    tmp_path, monkeypatch, inherited, given, own, of_a_case
):
    (tmp_path / "site/torch").mkdir(parents=True)
    (tmp_path / "site/torch/__init__.py").write_text(TORCH)
    (tmp_path / "job.py").write_text(SHOWS)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if inherited:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", inherited)
    env = {"PYTHONPATH": str(tmp_path / "site")} | (
        {"CUDA_VISIBLE_DEVICES": given} if given else {}
    )
    entry = targets.script(tmp_path / "job.py")
    with Runner(isolation="spawn", env=env, gpu_slot=1) as runner:
        for seen, one in ((own, entry), (of_a_case, replace(entry, surroundings=OF_A_CASE))):
            with runner.workspace() as space:
                assert runner.run(RunPlainly(one), space / "run").output == f"{seen}\n"


@pytest.mark.long
def test_each_of_two_ranks_sees_the_devices_that_were_given(relapse, tmp_path):
    (job := tmp_path / "job.py").write_text("""
import os, torch
torch.distributed.init_process_group("gloo")
assert os.environ["CUDA_VISIBLE_DEVICES"] == "5,7"
torch.distributed.all_reduce(torch.compile(lambda x: x + 1, backend="eager")(torch.ones(2)))
torch.distributed.destroy_process_group()
""")
    launch = "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2", job
    done = relapse(
        "check", "--env=CUDA_VISIBLE_DEVICES=5,7", "-m", "torch.distributed.run", "--", *launch
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "compared: 2 graphs, 2 calls" in done.stdout
