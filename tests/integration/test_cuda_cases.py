"""What the CUDA cases rest on, and no build's verdict would show."""

import json

import pytest

from relapse.model.entries import OF_A_CASE, Script
from relapse.observe.tasks import RunPlainly
from relapse.workflows import suite
from support.gpu import skip_without_gpu  # noqa: F401

pytestmark = [pytest.mark.cuda, pytest.mark.slow]


def plainly(runner, tmp_path, source, **how):
    (tmp_path / "plain.py").write_text(source)
    script = Script(path=str(tmp_path / "plain.py"), folder=str(tmp_path), surroundings=OF_A_CASE)
    with runner.workspace() as space:
        return runner.run(RunPlainly(script), space / "run", **how)


@pytest.mark.parametrize(
    ("removed", "differing"),
    [("no wait", None), ("self.ready.wait()", 1), ("self.done.wait()", 2)],
)
def test_the_side_stream_case_notices_the_loss_of_either_wait(runner, tmp_path, removed, differing):
    (case,) = suite.find("176486::test_side_stream")
    whole = case.repro.read_text()
    source = (
        "def results(text):\n"
        "    names = {'__name__': 'repro'}\n"
        "    exec(text, names)\n"
        "    return names['run'](lambda function: function)\n"
        f"pairs = zip(results({whole!r}), results({whole.replace(removed, 'pass')!r}))\n"
        "print([at for at, (one, other) in enumerate(pairs) if not one.equal(other)])\n"
    )
    found = json.loads(plainly(runner, tmp_path, source).output.splitlines()[-1])
    assert differing in found if differing else not found


def test_the_warm_up_is_kept_where_there_is_a_gpu(runner, tmp_path):
    """One that started CUDA would be dropped, and nothing but the time would show it."""
    loaded = "'torch._inductor.compile_fx' in sys.modules"
    source = f"import sys, torch\ntorch.ones(1).cuda()\nprint({loaded})"
    assert plainly(runner, tmp_path, source).output.splitlines()[-1] == "True"


def test_a_standby_has_a_context_that_torch_has_yet_to_hear_of(runner, tmp_path):
    source = (
        "import ctypes, torch\n"
        "flags, active = ctypes.c_uint(), ctypes.c_int()\n"
        "state = ctypes.CDLL('libcuda.so.1').cuDevicePrimaryCtxGetState\n"
        "state(0, ctypes.byref(flags), ctypes.byref(active))\n"
        "print(active.value, torch.cuda.is_initialized())\n"
    )
    runs = [plainly(runner, tmp_path, source, standby=flag) for flag in (True, True, False)]
    assert [run.output.splitlines()[-1] for run in runs[1:]] == ["1 False", "0 False"]
