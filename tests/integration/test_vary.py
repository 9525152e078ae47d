"""Each bug here is planted by its script, so that no release's fix can take it away."""

import json
import subprocess
import sys
import textwrap

import pytest

from relapse.judge.bench import Bench
from relapse.judge.options import Options
from relapse.model.errors import CannotTell
from relapse.model.outcome import Answer, State
from relapse.model.program import Target
from relapse.workflows import suite
from relapse.workflows.vary import report as report
from relapse.workflows.vary.neighbourhoods import answer_of, forms_of, neighbourhood_of, vary
from relapse.workflows.vary.neighbours import Neighbour
from relapse.workflows.vary.trials import Origin
from support.programs import script
from support.suites import Suite

WRONG_WHEN = """
import torch

def backend(graph, _):
    def run(*inputs):
        x = inputs[-1]
        return [out + 1 if {} else out for out in graph(*inputs)]
    return run

def double(x):
    return x * 2

x = torch.ones(4)
got = torch.compile(double, backend=backend)(x)
"""


def trials_of(source, kinds, pool, folder):
    """The target's own extent, with its neighbours of these kinds alone."""
    program = script(folder, source)
    extent = neighbourhood_of(Neighbour.of(program), pool.judge(program), Bench(pool))
    for neighbour in extent.origin.neighbours(pool):
        if neighbour.changes[0].kind in kinds:
            extent.trials.append(extent.origin.attempt(neighbour, Bench(pool)))
    return extent


@pytest.mark.long
def test_the_command_finds_a_failing_neighbour_and_its_script_fails_alone(relapse, tmp_path):
    source = WRONG_WHEN.format("x.dtype == torch.bfloat16") + "assert got.tolist() == [2.0] * 4"
    (tmp_path / "café.py").write_text("\ufeff" + source, newline="\r\n")
    done = relapse("vary", "café.py", "--json", "-o", "out", "-j1", "--budget=600")
    assert done.returncode == 1, done.stderr
    (finding,) = json.loads(done.stdout)["findings"]
    assert (finding["change"], finding["stands_alone"]) == ("bfloat16 in place of float32", True)
    assert (tmp_path / finding["file"]).read_text() == finding["script"]
    alone = subprocess.run([sys.executable, finding["file"]], cwd=tmp_path, capture_output=True)
    assert b"not close" in alone.stderr


def test_the_extent_of_a_bug_says_what_matters(pool, tmp_path):
    extent = trials_of(WRONG_WHEN.format("x.is_contiguous()"), {"layout"}, pool, tmp_path)
    assert answer_of([extent]) is Answer.ABSENT  # the target fails too, so that is no news
    goes, stays = "\n".join(report.what_matters(extent)).split("It stays with")
    assert "a stride of 2" in goes and "at an offset" in stays


def test_with_no_neighbour_compared_there_is_no_answer(pool, tmp_path):
    program = script(tmp_path, WRONG_WHEN.format("False"))
    (extent,) = vary([program], pool, Options(), budget=0)
    assert extent.untried and answer_of([extent]) is Answer.UNTESTABLE


def test_a_target_that_cannot_run_here_is_named_in_the_answer(pool, tmp_path):
    made = Suite(tmp_path)
    made.add("runs")
    made.add("waits", fields="needs=Needs(torch='99.0.0')")
    targets = [Target.of([case]) for case in suite.load(tmp_path)]
    extents = vary(forms_of(targets, pool, "cpu"), pool, Options(), budget=0)
    assert "was not varied: `needs torch 99.0.0" in report.markdown(extents, {})
    with pytest.raises(CannotTell, match=r"waits_1002.* cannot run here"):
        forms_of(targets[1:], pool, "cpu")


@pytest.fixture
def judged(pool, tmp_path):
    """How a neighbour with this body would count, under a back end that spoils every result."""

    def judge(
        body, backend="lambda graph, _: lambda *x: [out + 1 for out in graph(*x)]", gradient=False
    ):
        source = f"import torch\ndef f(x):\n{textwrap.indent(body, '    ')}\n"
        source += f"x = torch.arange(4.0, requires_grad={gradient})\n"
        source += f"torch.compile(f, backend={backend}, fullgraph=True)(x)"
        itself = Neighbour.of(script(tmp_path, source))
        bench = Bench(pool, Options())
        return Origin(itself, None, ()).judge(itself, bench)

    return judge


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("return x.view(3)", "eager refuses it"),
        ("return x + torch.empty(4)", "the same answer twice"),
        ("x[:1].expand(4)[:2].fill_(1)\nreturn x", "overlapping writes"),
        ("x[::2].copy_(x[1:3])\nreturn x", "overlapping writes"),
        ("x[torch.tensor([0, 0])] = x[2:] * 1\nreturn x", "duplicate indices"),
        ("return x.scatter(0, torch.tensor([1, 1]), x * 1)", "duplicate indices"),
        ("return (x // 2).argmax()", "ties"),
        ("return (x // 2).topk(1).indices", "ties"),
        ("return (x - 2).to(torch.uint8)", "a cast out of range"),
        ("return (x * 100).sum(dtype=torch.int8)", "a cast out of range"),
        ("return x[0].expand(0, -2).dim() * x", "a negative size"),
        ("return x.to(torch.int8) * 100", "integer overflow"),
        ("return (x * 1)[1:].as_strided((2,), (1,), 0)", "beyond its elements"),
        ("return x.view(2, 2).roll(1, 0).as_strided((2,), (1,))", "an intermediate's layout"),
        ("return x * 1j + torch.tensor(torch.inf, dtype=torch.complex64)", "not finite"),
        ("return x.sin().view(torch.int32)", "a rounded value"),
        ("return (x.to(torch.int32) - 1).view(torch.float32)", "a NaN"),
        ("return torch.add(x[:2], 1, out=x[3:] * 1)", "another shape"),
        ("return torch.searchsorted(x.flip(0), x)", "unsorted values"),
        ("return x.as_strided_scatter(x.view(2, 2), (2, 2), (1, 1))", "overlapping writes"),
        ("return torch.var_mean(x / 0)[1]", "a running mean of an infinity"),
        ("torch._foreach_add_([x, x], 1)\nreturn x", "overlapping writes"),
        ("torch._foreach_mul_([x[1], x + 1], x[1])\nreturn x", "another list element"),
        ("z = x * 1j\ntorch._foreach_neg_([z, z.imag])\nreturn z", "another list element"),
        ("torch._foreach_add_([x, x + 1], [x, x])\nreturn x", "another list element"),
    ],
)
def test_a_program_with_no_defined_result_is_no_finding(judged, body, reason):
    outcome = judged(body)
    assert (outcome.state, reason in outcome.reason) == (State.EAGER_FAILS, True), outcome.reason


@pytest.mark.parametrize(
    "body",
    [
        "x[:2].copy_(x[2:])\nreturn x.add_(x) * 1",
        "return x.scatter_add(0, torch.tensor([1, 1]), x)",
        "return (x // 2).sort(stable=True).indices + x.argmax() + (x // 2).amax()",
        "return x.to(torch.uint8) * 100",
        "torch._foreach_add_([x[0], x[1]], [x[0], x[2]])\nreturn x * 1",
        "return x.as_strided_scatter(x.view(2, 2), (2, 2), (1, 2)) + torch.var_mean(x)[1]",
        "return x.flip(0).half().view(torch.int16) + torch.searchsorted(x, x.flip(0))",
    ],
)
def test_its_defined_twin_is_one(judged, body):
    assert judged(body).state is State.FAILS


def test_a_derivative_that_eager_lacks_too_is_no_finding(judged):
    outcome = judged("return x.igamma(x + 1)", backend="'aot_eager'", gradient=True)
    assert (outcome.state, "declines" in outcome.reason) == (State.UNPROVEN, True)


def test_what_the_compiler_declines_in_plain_words_is_no_finding(judged):
    outcome = judged("return x if x.sum() > 0 else -x", backend="'eager'")
    assert (outcome.state, "declines" in outcome.reason) == (State.UNPROVEN, True)
