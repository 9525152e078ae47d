"""Every crash is given its line, and each failing test its own."""

import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from relapse.judge.options import Options
from relapse.judge.placing import with_stack
from relapse.model.failure import Failure
from relapse.workflows.check.report import details, lines
from relapse.workflows.shared import targets
from support.programs import PLANTED, forked

# The back end fails at one node, as Inductor's lowering may. Each program marks the line that is to
# be named.
BACK_ENDS = """
class Lowering(torch.fx.Interpreter):
    def call_method(self, target, args, kwargs):
        return {}[target] if target == "erf" else super().call_method(target, args, kwargs)

def at_a_node(graph, inputs):
    Lowering(graph).run(*inputs)
"""
CRASHES = {
    "in tracing": """
        def inner(x):
            torch._dynamo.graph_break()  # here
        torch.compile(lambda x: inner(x + 1), backend="eager", fullgraph=True)(torch.ones(2))
    """,
    "at a node of the graph": """
        def f(x):
            x = x.sin()
            x = x.erf()  # here
            return x.cos()
        torch.compile(f, backend=at_a_node)(torch.ones(2))
    """,
}


def named(location):
    file, _, rest = location.partition(".py:")
    return (
        Path(f"{file.rpartition(' at ')[2]}.py")
        .read_text()
        .splitlines()[int(rest.split(",")[0]) - 1]
    )


@pytest.mark.parametrize("how", CRASHES)
def test_a_crash_is_given_the_line_that_was_being_compiled(judge, how):
    outcome = judge(BACK_ENDS + textwrap.dedent(CRASHES[how]))
    assert list(lines(outcome))[1].startswith("where: ")
    assert named(outcome.failure.location).endswith("# here")
    (shown,) = details(outcome)
    assert shown.count("/torch/") <= 3 and shown.endswith("# here")


def test_a_crash_that_names_no_line_is_given_that_of_the_compiled_call(judge):
    outcome = judge("""
        compiled = torch.compile(lambda x: x + 1, backend=torch.nn.Linear)
        compiled(torch.ones(2))  # here
    """)
    assert named(outcome.failure.location).endswith("# here")


def test_a_signal_is_given_the_line_from_its_stack(judge):
    outcome = judge("""
        import ctypes
        def segfaulting(graph, _):
            def kernel(x):
                ctypes.string_at(0)  # here
            return kernel
        torch.compile(lambda x: x + 1, backend=segfaulting)(torch.ones(2))
    """)
    assert (outcome.failure.name, named(outcome.failure.location)[-6:]) == ("SIGSEGV", "# here")


def test_a_hang_is_given_the_line_of_the_main_thread_if_its_own_has_none():
    dump = textwrap.dedent("""\
        half a lineCurrent thread 0x2 (most recent call first):
          File "/src/pytorch/torch/_inductor/utils.py", line 9 in run

        Thread 0x1 (most recent call first):
          File "/src/pytorch/torch/autograd/graph.py", line 8 in _engine_run_backward
          File "/src/pytorch/torch/_tensor.py", line 7 in backward
          File "/home/my j\\xf6b/train.py", line 6 in step
          File "/usr/lib/python3.11/runpy.py", line 5 in _run_code
    """)
    hang = with_stack(Failure("timeout", "timeout"), dump)
    assert hang.location == "/home/my jöb/train.py:6, in step"
    assert with_stack(Failure("signal", "SIGKILL"), dump).site is None


def test_each_failing_test_has_its_own_line(pool, tmp_path, monkeypatch):
    source = """
        def test_crashes():
            def f(x):
                return x.erf()  # test_crashes
            torch.compile(f, backend=at_a_node)(torch.ones(2))
            torch.rand(2)

        def test_healthy_but_given_other_numbers():
            torch.compile(lambda x: x.cos(), backend="eager")(torch.rand(2))

        def test_asserts():
            def f(x):
                return x.tanh()  # test_asserts
            x = torch.ones(2)
            compiled = torch.compile(f, backend=spoiling("tanh", torch.neg))
            torch.testing.assert_close(compiled(x), f(x))

        def test_silently_wrong():
            def f(x):
                return x.sin()  # test_silently_wrong
            torch.compile(f, backend=spoiling("sin", torch.neg))(torch.ones(2))
    """
    (file := tmp_path / "test_it.py").write_text(PLANTED + BACK_ENDS + textwrap.dedent(source))
    program = forked(targets.module("pytest", ["-p", "no:relapse", "-p", "no:xdist", str(file)]))
    outcome = pool.judge(program, Options(locate=True))
    failures = outcome.failure, *outcome.other_tests
    tests = [failure.test.partition("::")[2] for failure in failures]
    assert tests == ["test_crashes", "test_asserts", "test_silently_wrong"]
    assert [named(failure.location).partition("# ")[2] for failure in failures] == tests
    assert sum(line.startswith("where: ") for line in lines(outcome)) == 3


@pytest.mark.long
def test_the_answer_comes_before_the_traceback(tmp_path):
    (job := tmp_path / "job.py").write_text(PLANTED + textwrap.dedent(CRASHES["in tracing"]))
    said = subprocess.run(
        [sys.executable, "-m", "relapse", "check", job],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ).stdout
    assert said.index("present: ") < said.index("where: ") < said.index("Traceback")
