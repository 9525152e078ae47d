"""`--cost` measures a program in runs of its own. Planted back ends stand in for dear builds."""

import pytest

from relapse.judge.options import Options
from relapse.model.costs.limits import parse_limits
from relapse.model.errors import RelapseError
from relapse.model.outcome import Answer
from relapse.model.program import Target
from relapse.workflows import suite
from relapse.workflows.check.report import lines
from relapse.workflows.run.testing import run_test
from support.suites import Suite

MIB = 2**20
DEAR = """
import time

def dear(compiling=0, running=0, keeping=None):
    def backend(graph, _):
        time.sleep(compiling)
        def run(*inputs):
            time.sleep(running)
            if keeping is not None:
                keeping.append(torch.ones(2**20))
            return graph(*inputs)
        return run
    return backend

def step(x):
    return x.sin()

def call(backend, times=8):
    compiled = torch.compile(step, backend=backend)
    for _ in range(times):
        compiled(torch.ones(2))
"""
BREAKING = """
def step(x):
    x = x.sin()
    torch._dynamo.graph_break()
    return x.cos()

torch.compile(step, backend="eager")(torch.ones(2))
"""


@pytest.fixture
def cost(judge):
    return lambda source, *texts, **options: judge(source, costs=parse_limits(texts), **options)


def test_a_count_over_its_limit_is_the_bug(cost):
    over = cost(BREAKING, "graph-breaks=0", "recompiles=0")
    said = list(lines(over))
    assert said[0] == "present: graph-breaks: 1, over the limit of 0"
    assert said[2].startswith("costs (graph-breaks and recompiles judged): 2 graphs, 1 graph break")
    assert "  step: 1" in said
    assert cost(BREAKING, "graph-breaks=1").answer is Answer.ABSENT


def test_with_no_limit_a_cost_is_only_measured(cost):
    outcome = cost(BREAKING, "graph-breaks")
    said = list(lines(outcome))
    assert said[0] == "measured: graph-breaks is 1" and said[2].startswith("costs (not judged)")
    assert outcome.answer.exit_code() == 0


def test_run_time_leaves_out_the_compile_and_compile_time_the_runs(cost):
    outcome = cost(DEAR + "call(dear(compiling=0.3, running=0.01))", "run-time=3ms")
    assert outcome.answer is Answer.PRESENT and 0.008 < outcome.measured[0].parts["step"] < 0.03
    outcome = cost(DEAR + "call(dear(compiling=0.1, running=0.6), times=1)", "compile-time")
    assert 0.1 < outcome.measured[0].value < 0.6


def test_memory_is_the_programs_own_and_a_kept_tensor_is_a_leak(cost):
    (kept,) = cost(DEAR + "call(dear(keeping=[]), times=12)", "memory").measured
    assert kept.value == pytest.approx(48 * MIB, abs=4 * MIB)
    assert kept.leak == pytest.approx(4 * MIB, rel=0.1)
    (passing,) = cost(DEAR + "call(dear(), times=12)\ntorch.ones(2**22)", "memory").measured
    assert passing.value == pytest.approx(16 * MIB, abs=4 * MIB) and not passing.leak


def test_kernels_are_counted_with_the_backward_graphs(cost):
    source = """
    x = torch.ones(8, 8, requires_grad=True)
    torch.compile(lambda x: x @ x @ x)(x.detach())
    torch.compile(lambda x, y: x @ y)(x, x.detach()).backward(x.detach())
    """
    (kernels,) = cost(source, "kernels").measured
    assert kernels.parts == {"<lambda>": 2, "<lambda> (number 2)": 1, "the backward pass": 1}


def test_each_process_counts_and_an_endless_job_ends_at_calls(cost):
    forking = "if os.fork():\n    os.wait()\n" + BREAKING
    assert cost(forking, "graph-breaks").measured[0].value == 2
    assert cost(DEAR + "call('eager', 10**9)", "recompiles=0", calls=3).answer is Answer.ABSENT


@pytest.mark.parametrize(
    ("source", "text", "advice"),
    [
        (DEAR + "call('eager', 2)", "run-time=1s", "too short to time: step (2 calls)"),
        (DEAR + "call('eager', 1)", "kernels=5", "Inductor generated no code"),
        (DEAR + "call(crashing, 1)", "graph-breaks=5", "it fails with KeyError"),
        (DEAR + "torch.compile(step)", "graph-breaks=5", "it compiled nothing"),
        (DEAR + "torch._dynamo.config.disable = True\ncall('eager')", "recompiles=0", "nothing"),
    ],
)
def test_what_was_not_measured_is_never_within_its_limit(cost, source, text, advice):
    outcome = cost(source, text)
    assert outcome.answer is Answer.UNTESTABLE and advice in outcome.reason


CASE = '''"""A made-up cost.

https://example.org/1001
"""
import torch

def run(compile, *, faulty=True):
    def step(x):
        if faulty:
            torch._dynamo.graph_break()
        return x + 1

    return compile(step, backend="eager")(torch.zeros(2))
'''


def claiming(claim):
    return (
        f'claims={claim}, fails=FailedClaim("it is cheap"), controls={{"whole": {{"faulty": 0}}}}'
    )


def test_a_case_claims_a_cost_as_a_ratio_to_its_control(pool, tmp_path):
    made = Suite(tmp_path)
    claim = 'CostsAtMost("it is cheap", "graph-breaks", 1, of="whole")'
    made.add("dear", fields=claiming(claim), source=CASE)
    made.add("cheap", fields=claiming(claim), source=CASE.replace("faulty=True", "faulty=False"))
    cheap, dear = (Target.of([case]).programs for case in suite.load(tmp_path))
    results = [run_test(program, pool, Options())[0] for program in (*dear, cheap[1])]
    assert [result.verdict.value for result in results] == ["pass", "known", "pass", "fixed"]
    assert results[1].failure.message == "graph-breaks is 1, against 0 for whole"


def test_a_case_that_needs_a_clock_runs_only_when_it_is_asked_for(tmp_path):
    made = Suite(tmp_path)
    made.add("slow", fields=claiming('CostsAtMost("it is cheap", "run-time", 2)'), source=CASE)
    made.add("plain")
    assert "test_slow" not in made.run("--collect-only", "-q", "-m", "eager").output
    asked = made.run("--collect-only", "-q", "-m", "timed").output
    assert "test_slow" in asked and "test_plain" not in asked


@pytest.mark.parametrize(
    ("claim", "advice"),
    [
        ('CostsAtMost("it is cheap", "kernels", 1)', "Eager has no kernels"),
        ('CostsAtMost("it is cheap", "run-time", "5ms")', "is a ratio"),
        ('CostsAtMost("it is cheap", "memory", 1, of="hole")', "one of the controls"),
    ],
)
def test_a_claim_that_cannot_be_tested_is_refused(tmp_path, claim, advice):
    Suite(tmp_path).add("wrong", fields=claiming(claim), source=CASE)
    with pytest.raises(RelapseError, match=advice):
        suite.load(tmp_path)


def test_an_exported_model_has_a_compile_time_and_a_run_time(cost):
    source = """
    exported = torch.export.export(torch.nn.ReLU(), (torch.ones(2),)).module()
    for _ in range(8):
        exported(torch.ones(2))
    """
    compiling, running = cost(source, "compile-time", "run-time").measured
    assert ([*compiling.parts], [*running.parts]) == (["export(ReLU)"], ["exported ReLU"])


def test_a_steady_call_pays_for_no_page_faults_that_the_heap_happens_to_cause(cost):
    source = """
    import resource

    step = torch.compile(lambda x: [x + 1, x + 2, x + 3, x + 4], backend="eager")
    x, faults = torch.ones(2**20), []
    for _ in range(16):
        step(x)
        faults.append(resource.getrusage(resource.RUSAGE_THREAD).ru_minflt)
    assert faults[-1] - faults[-5] < 2000, faults
    """
    assert cost(source, "run-time").word == "measured"
