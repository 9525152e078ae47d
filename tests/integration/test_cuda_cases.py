"""What the CUDA cases rest on, and no build's verdict would show."""

from dataclasses import replace

import pytest

from relapse.execution.tasks import RunRepro, Tuning
from relapse.workflows import suite
from support.gpu import skip_without_gpu  # noqa: F401

pytestmark = [pytest.mark.cuda, pytest.mark.slow]


@pytest.mark.parametrize(
    ("removed", "differing"),
    [("", []), ("self.ready.wait()", ["result[1]"]), ("self.done.wait()", ["result[2]"])],
)
def test_the_side_stream_case_notices_the_loss_of_either_wait(runner, tmp_path, removed, differing):
    repro = suite.find("176486::test_side_stream")[0].repro
    edited = tmp_path / repro.name
    edited.write_text(repro.read_text().replace(removed, ""))
    with runner.workspace() as space:
        whole = RunRepro(
            path=str(repro), function="run", device="cuda", arguments={}, record=str(space / "kept")
        )
        assert runner.run(whole, space / "run").answer.failure is None
        in_eager = Tuning(compile={"disable": True})
        compared = replace(whole, path=str(edited), compiled=True, tuning=in_eager)
        failure = runner.run(compared, space / "run").answer.failure
    assert bool(failure) == bool(differing)
    assert all(path in failure.message for path in differing)


def test_the_warm_up_is_kept_where_there_is_a_gpu(runner, tmp_path):
    """One that started CUDA would be dropped, and nothing but the time would show it."""
    repro = tmp_path / "warm.py"
    repro.write_text(
        "import sys, torch\n"
        "def run(compile, device):\n"
        "    assert 'torch._inductor.compile_fx' in sys.modules\n"
        "    return torch.ones(1, device=device)\n"
    )
    with runner.workspace() as space:
        task = RunRepro(
            path=str(repro), function="run", device="cuda", arguments={}, record=str(space / "kept")
        )
        assert runner.run(task, space / "run").answer.failure is None


def test_a_standby_has_a_context_that_torch_has_yet_to_hear_of(runner, tmp_path):
    repro = tmp_path / "standby.py"
    repro.write_text(
        "import ctypes, torch\n"
        "def run(compile, device):\n"
        "    flags, active = ctypes.c_uint(), ctypes.c_int()\n"
        "    state = ctypes.CDLL('libcuda.so.1').cuDevicePrimaryCtxGetState\n"
        "    state(0, ctypes.byref(flags), ctypes.byref(active))\n"
        "    print(active.value, torch.cuda.is_initialized())\n"
        "    return torch.ones(1, device=device)\n"
    )
    with runner.workspace() as space:
        task = RunRepro(
            path=str(repro), function="run", device="cuda", arguments={}, record=str(space / "kept")
        )
        runs = [runner.run(task, space / "run", standby=flag) for flag in (True, True, False)]
    assert [run.output.splitlines()[-1] for run in runs[1:]] == ["1 False", "0 False"]
