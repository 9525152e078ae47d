"""Which runs may have a CUDA context that was made beforehand, with its single queue."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from relapse import Flaky
from relapse.judge import gpu
from relapse.model.entries import Script
from relapse.model.program import Program
from relapse.model.settings import Settings

FORKING = SimpleNamespace(isolation="fork", env={}, machine=SimpleNamespace(is_emulated=False))
ON_GPU = Settings(device="cuda")


@pytest.mark.parametrize(
    ("source", "fields", "eager", "compiled"),
    [
        ("x + 1", {}, True, True),
        ("x + 1", {"settings": Settings(device="cpu")}, False, False),
        ("x + 1", {"gpu_memory_gb": 20}, False, False),
        ("torch.cuda.Stream()", {}, False, False),
        ("compile(f, mode='reduce-overhead')", {}, True, False),
        ("import torch.distributed", {}, True, False),
        ("x + 1", {"settings": ON_GPU.compiling(mode="max-autotune")}, True, False),
        ("x + 1", {"settings": ON_GPU.compiling(options={"triton.cudagraphs": 1})}, True, False),
        ("x + 1", {"flaky": Flaky(hits=1, tries=2, on="a GPU")}, True, False),
    ],
)
def test_a_compiled_run_that_may_race_keeps_its_queues(
    tmp_path_factory, source, fields, eager, compiled
):
    file = tmp_path_factory.mktemp("plain") / "repro.py"
    file.write_text(source)
    program = replace(Program.at(Script(path=str(file)), "repro"), **{"settings": ON_GPU, **fields})
    assert gpu.can_stand_by(program, FORKING, compiled=False) is eager
    assert gpu.can_stand_by(program, FORKING, compiled=True) is compiled


def test_a_number_of_queues_that_the_user_chose_stays(monkeypatch):
    monkeypatch.delenv("CUDA_DEVICE_MAX_CONNECTIONS", raising=False)
    assert gpu.standby_variables(FORKING) == {"CUDA_DEVICE_MAX_CONNECTIONS": "1"}
    monkeypatch.setenv("CUDA_DEVICE_MAX_CONNECTIONS", "8")
    assert gpu.standby_variables(FORKING) == {}
