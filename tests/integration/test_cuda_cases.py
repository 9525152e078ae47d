"""What the CUDA cases rest on, and no build's verdict would show."""

from dataclasses import replace

import pytest

from relapse.model.entries import Script
from relapse.model.program import Program
from relapse.observe.tasks import RunPlainly
from relapse.workflows import suite
from support.gpu import skip_without_gpu  # noqa: F401

pytestmark = [pytest.mark.cuda, pytest.mark.slow]


@pytest.mark.parametrize(
    ("removed", "differing"),
    [("", ""), ("self.ready.wait()", "result[1]"), ("self.done.wait()", "result[2]")],
)
def test_the_side_stream_case_notices_the_loss_of_either_wait(pool, tmp_path, removed, differing):
    """The compiled run is eager too, and drops the wait."""
    (case,) = suite.find("176486::test_side_stream")
    source = case.repro.read_text().replace(removed or "\0", f"COMPILED or {removed}")
    flag = "global COMPILED; COMPILED = type(compile).__name__ == 'Compiler'"
    source = source.replace("    module, results", f"    {flag}\n    module, results")
    (tmp_path / case.repro.name).write_text(source)
    program = Program.of(next(v for v in case.variants() if v.role == "compiled"))
    program = replace(program, entry=replace(program.entry, path=str(tmp_path / case.repro.name)))
    failure = pool.judge(program.under(program.settings.compiling(disable=True))).failure
    assert bool(failure) == bool(differing)
    assert not failure or differing in failure.message


def plainly(runner, tmp_path, source, **how):
    (tmp_path / "plain.py").write_text(source)
    with runner.workspace() as space:
        task = RunPlainly(Script(path=str(tmp_path / "plain.py"), folder=str(tmp_path)))
        return runner.run(task, space / "run", **how)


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
