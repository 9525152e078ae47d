"""Whatever a case does, it costs only its own test, and nothing of it outlives the run."""

import os
import signal

import pytest
import torch

from support.soak import FLOOD, HANG_IN_C, KILL_PARENT_ONCE, STRAY
from support.suites import BUG, Suite, wait_for

LEAK = """
torch.set_default_dtype(torch.float64)
torch._dynamo.config.disable = True
os.environ["LEAKED"] = "1"
Path(os.environ["TORCHINDUCTOR_CACHE_DIR"]).mkdir(exist_ok=True)
Path(os.environ["TORCHINDUCTOR_CACHE_DIR"], "leaked").touch()
"""
NOTHING_LEAKED = """
assert result.dtype == torch.float32 and "LEAKED" not in os.environ
assert not Path(os.environ["TORCHINDUCTOR_CACHE_DIR"], "leaked").exists()
assert os.environ["TORCHDYNAMO_VERBOSE"] == "1" and os.environ["TORCH_LOGS"] == "recompiles"
"""
SHORT_LIMIT = "pytestmark = pytest.mark.timeout(8)"
LOGGING = {"TORCHDYNAMO_VERBOSE": "1", "TORCH_LOGS": "recompiles"}


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    suite = Suite(tmp_path_factory.mktemp("faults"))
    suite.add("a_segfault", "ctypes.string_at(0)", 'fails=Signal("SIGSEGV")')
    suite.add("b_abort", "os.abort()", 'fails=Signal("SIGSEGV")')
    suite.add("c_exit", "os._exit(0)")
    suite.add("d_leak", LEAK + BUG)
    suite.add("e_after_leak", NOTHING_LEAKED, "broken=()", when="True")
    suite.add("f_known_hang", HANG_IN_C, "fails=Hang(2)")
    suite.add("g_new_hang", HANG_IN_C, preamble=SHORT_LIMIT)
    suite.add("h_short_limit", HANG_IN_C, "fails=Hang(60)", preamble=SHORT_LIMIT)
    suite.add("i_stray", f"{STRAY}\n{BUG}")
    suite.add("j_flood", f"{FLOOD}\n{BUG}")
    suite.add("k_killed_parent", KILL_PARENT_ONCE)
    suite.add("l_killed", "os.kill(os.getpid(), signal.SIGKILL)", 'fails=Signal("SIGKILL")')
    suite.add("m_last", fields="broken=()")
    return suite


@pytest.fixture(scope="module")
def outcome(suite):
    return suite.run("-m", "compiled", env=LOGGING)


@pytest.mark.parametrize(
    ("name", "verdict", "reason"),
    [
        ("a_segfault", "known", "SIGSEGV"),
        ("b_abort", "changed", "SIGABRT"),
        ("c_exit", "changed", "ended early"),
        ("d_leak", "known", "the bug"),
        ("e_after_leak", "pass", ""),
        ("f_known_hang", "known", "no result 2 s after"),
        ("g_new_hang", "changed", "time limit of 8 s"),
        ("h_short_limit", "invalid", "deadline of 60 s"),
        ("i_stray", "known", "the bug"),
        ("j_flood", "known", "the bug"),
        ("k_killed_parent", "known", "the bug"),
        ("l_killed", "invalid", "the machine is at fault"),
        ("m_last", "pass", ""),
    ],
)
def test_a_fault_costs_only_its_own_test(outcome, name, verdict, reason):
    assert outcome.verdict(name) == verdict
    assert reason in outcome.result(name).reason


def test_a_crash_or_a_hang_shows_where_the_child_was(outcome):
    assert 'b_abort_1002.py", line 15 in run' in outcome.output
    assert 'g_new_hang_1007.py", line 15 in run' in outcome.output


def test_no_fault_leaves_anything_behind(suite, outcome):
    assert suite.leftovers() == []


@pytest.mark.long
def test_new_interpreters_give_the_same_verdicts(suite, outcome):
    chosen = "segfault or c_exit or known_hang or stray or last"
    spawned = suite.run("-m", "compiled", "-k", chosen, "--isolation=spawn", env=LOGGING)
    verdicts = {(result.id, result.verdict) for result in spawned.results}
    assert len(verdicts) == 5
    assert verdicts <= {(result.id, result.verdict) for result in outcome.results}
    assert suite.leftovers() == []


@pytest.fixture
def hanging(tmp_path):
    """A suite, and a way to start a run of it that is stuck in a case with a stray grandchild."""
    suite = Suite(tmp_path)
    suite.add("stuck", f'{STRAY}\nPath(__file__).with_name("stuck").touch()\n{HANG_IN_C}')

    def start(*arguments):
        process = suite.start(
            "-m", "compiled", "--isolation=spawn", *arguments, start_new_session=True
        )
        wait_for((tmp_path / "repros" / "made_up" / "stuck").exists)
        return process

    yield suite, start
    for process in suite.processes():
        process.kill()


@pytest.mark.parametrize("workers", ["0", "1"])
def test_nothing_outlives_ctrl_c(hanging, workers):
    suite, start = hanging
    process = start("-n", workers)
    os.killpg(process.pid, signal.SIGINT)
    process.communicate(timeout=120)
    assert process.returncode == 2
    assert suite.leftovers() == []


@pytest.mark.long
def test_children_end_by_themselves_when_pytest_is_killed(hanging):
    suite, start = hanging
    process = start()
    assert len(suite.processes()) >= 4
    process.kill()
    process.communicate()
    wait_for(lambda: not suite.leftovers(), seconds=60)


@pytest.mark.long
def test_the_next_run_clears_what_a_killed_one_could_not(hanging):
    suite, start = hanging
    process = start()
    (parent,) = (p for p in suite.processes() if p.ppid() == process.pid)
    parent.suspend()
    process.kill()
    parent.kill()
    process.communicate()
    assert suite.processes()
    assert list(suite.temporary.iterdir())

    assert suite.run("-m", "eager", "--isolation=spawn").status == 0
    assert suite.leftovers() == []


ILLEGAL_ACCESS = """
import torch, triton, triton.language as tl

@triton.jit
def stray_store(pointer, offset):
    tl.store(pointer + offset, 1.0)

def run(compile, device):
    result = compile(lambda x: x + 1)(torch.zeros(2, device=device))
    if compile.__self__.compiler is not None:
        stray_store[(1,)](result, 2**42)
    return result
"""


@pytest.mark.cuda
@pytest.mark.slow
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_an_illegal_access_on_the_gpu_costs_only_its_own_test(tmp_path):
    suite = Suite(tmp_path)
    suite.add("a_illegal", fields='devices="cuda"', source=ILLEGAL_ACCESS)
    suite.add("b_after", fields='devices="cuda", broken=()')
    outcome = suite.run("-m", "compiled")
    assert outcome.verdict("a_illegal", "cuda-compiled") == "changed"
    assert "illegal memory access" in outcome.result("a_illegal", "cuda-compiled").reason
    assert outcome.verdict("b_after", "cuda-compiled") == "pass"
