"""Judging scripts. A back end with a planted fault stands in for a bug, so any torch will do."""

import json
from pathlib import Path

import pytest

from relapse.model.outcome import Answer
from relapse.workflows.shared import targets
from support.programs import PLANTED, forked
from support.suites import BUG, OTHER_BUG, Suite

HEALTHY = sorted((Path(__file__).parents[1] / "scripts" / "healthy").glob("*.py"))
SLOWEST = ("autocast_training", "transformer")


def doubling(change, then=""):
    return f"""
double = torch.compile(lambda x: x * 2, backend=faulty(lambda out, x: {change}))
x = torch.arange(1.0, 7).view(2, 3).clone()
out = double(x)
{then}
"""


@pytest.mark.parametrize(
    "script",
    [
        pytest.param(path, id=path.stem, marks=[pytest.mark.long] * (path.stem in SLOWEST))
        for path in HEALTHY
    ],
)
def test_a_healthy_script_raises_no_alarm(pool, script):
    outcome = pool.judge(forked(targets.resolve(str(script))))
    assert outcome.answer is Answer.ABSENT, outcome.reason
    if script.stem in ("dropout", "partly_unwritten", "coin_flips"):
        assert "compared in lockstep instead" in " ".join(outcome.notes)


@pytest.mark.parametrize(
    ("change", "aspect", "role", "detail"),
    [
        ("out * 1.01", "value", "output", "6 of 6 values differ, by up to 0.12"),
        ("out / (x < 6)", "value", "output", "at [1, 2]: eager 12, compiled inf"),
        ("out.double()", "dtype", "output", "eager torch.float32, compiled torch.float64"),
        ("out.flatten()", "shape", "output", "eager (2, 3), compiled (6,)"),
        ("(x.zero_(), out)[1]", "value", "input", "args[0]: 6 of 6"),
        ("x.copy_(out)", "aliasing", "output", "shares memory with args[0]"),
    ],
)
def test_a_script_that_compares_nothing_is_told_where_it_differs(
    judge, change, aspect, role, detail
):
    outcome = judge(doubling(change))
    assert outcome.answer is Answer.PRESENT
    assert (outcome.failure.name, outcome.failure.where) == (aspect, role)
    assert "call 1 of <lambda>" in outcome.reason
    assert detail in outcome.reason


def test_strides_count_on_request(judge):
    source = doubling("out.t().contiguous().t()")
    assert judge(source).answer is Answer.ABSENT
    assert judge(source, strides=True).failure.name == "stride"


def test_a_tolerance_of_the_users_replaces_ours(judge):
    assert judge(doubling("out * 1.01"), rtol=0.02).answer is Answer.ABSENT
    assert judge(doubling("out * 1.00001"), rtol=1e-7, atol=0).answer is Answer.PRESENT


def test_a_wrong_gradient_is_found_behind_a_right_output(judge):
    outcome = judge("""
weight = torch.ones(3, requires_grad=True)
step = torch.compile(lambda: weight * 2, backend=faulty(lambda out, w: out + w - w.detach()))
step().sum().backward()
""")
    assert outcome.failure.where == "gradient"
    assert "backward pass 1, weight.grad" in outcome.reason


def test_a_backward_pass_inside_torch_func_can_be_recorded(judge):
    outcome = judge("""
weight = torch.ones(2, requires_grad=True)
torch.compile(lambda: weight * 2, backend="eager")().sum().backward()
torch.func.grad(lambda x: x.sin())(torch.ones(()))
""")
    assert outcome.answer is Answer.ABSENT


def test_a_modules_state_is_compared_after_each_call(judge):
    outcome = judge("""
class Counter(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.calls = []
    def forward(self, x):
        if len(self.calls) < 2 or not torch.compiler.is_compiling():
            self.calls.append(1)
        return x + 1
counter = Counter()
counter.compile(backend="eager")
for _ in range(3):
    counter(torch.ones(1))
""")
    assert "call 3 of Counter, self.calls: eager 3 items, compiled 2 items" in outcome.reason


def test_a_bug_in_a_later_call_on_random_inputs_is_found(judge):
    outcome = judge("""
backend = faulty(lambda out, x: out + (len(x) == 3))
double = torch.compile(lambda x: x * 2, backend=backend, dynamic=False)
for size in (1, 2, 3):
    double(torch.randn(size))
""")
    assert "call 3" in outcome.reason


def test_a_bug_is_found_beside_random_and_low_precision_values(judge):
    outcome = judge("""
def backend(graph, _):
    def run(x):
        noise, coarse, exact = graph(x)
        return torch.rand_like(noise), coarse, exact * 1.5
    return run
f = lambda x: (torch.rand_like(x), x.bfloat16().sin(), x.cos())
torch.compile(f, backend=backend)(torch.randn(100))
""")
    assert "graph 1, output 2" in outcome.reason


SWALLOWING = """
def attempt():
    try:
        torch.compile(lambda x: x + 1, backend=crashing)(torch.ones(1))
    except Exception as error:
        print("oh well", error)
"""


@pytest.mark.parametrize("call", ["attempt()", "threading.Thread(target=attempt).start()"])
def test_a_swallowed_exception_counts_without_its_wrapper_or_address(judge, call):
    outcome = judge(SWALLOWING + call)
    assert outcome.answer is Answer.PRESENT
    assert str(outcome.failure) == "KeyError: 'lost Graph at <address>'"


def test_returning_where_eager_raises_counts(judge):
    outcome = judge("""
pick = torch.compile(lambda x, i: x.index_select(0, i), backend=lambda *_: lambda x, i: [x])
pick(torch.ones(2), torch.tensor([5]))
""")
    assert outcome.failure.name == "raises"


@pytest.mark.parametrize(
    ("source", "options", "answer", "reason"),
    [
        (
            doubling("out + 1", "assert out[0, 0] == 2"),
            {},
            "present",
            "first difference is in call 1",
        ),
        (doubling("out + 1", "sys.exit(int(out[0, 0] != 2))"), {}, "present", "exit status 1"),
        (doubling("os.abort()"), {}, "present", "SIGABRT"),
        (doubling("out", "sys.exit(0)"), {}, "absent", "agrees"),
        (doubling("out", "import not_installed"), {}, "untestable", "eager too: ModuleNotFound"),
        ("torch.compile(torch.sin)", {}, "untestable", "compiled nothing"),
        ("torch.compile(torch.sin, disable=True)(torch.ones(1))", {}, "untestable", "nothing"),
        (doubling("open('/dev/full', 'wb', 0).write(b'1')"), {}, "untestable", "machine is at"),
        ("raise KeyError('export broke')", {"match": "export b"}, "present", "export broke"),
        ("raise KeyError('other')", {"match": "export b"}, "untestable", "other"),
        ("print('export broke')", {"match": "export b"}, "absent", "finished cleanly"),
        (doubling("out + 1"), {"match": "export b"}, "absent", "finished cleanly"),
        (doubling("out + 1"), {"match": "value mismatch"}, "present", "6 of 6"),
        (doubling("out + 0", "assert out is None"), {}, "absent", "agrees"),
        (SWALLOWING + "attempt()", {"match": "lost"}, "present", "KeyError"),
        (SWALLOWING + "attempt()", {"match": "found"}, "untestable", "another failure"),
        (doubling("os.abort()"), {"match": "SIGABRT"}, "present", "SIGABRT"),
    ],
)
def test_how_a_script_ends_decides(judge, source, options, answer, reason):
    outcome = judge(source, **options)
    assert (outcome.answer.value, reason in outcome.reason) == (answer, True), outcome.reason


def test_attempts_stop_at_the_first_failure(judge, lasting):
    tally = lasting / "tally"
    third_time = f"out + (lambda f: f.write(b'1') and f.tell() == 3)(open('{tally}', 'ab', 0))"
    outcome = judge(doubling(third_time), attempts=10)
    assert (outcome.answer, outcome.tries) == (Answer.PRESENT, 3)


def test_the_command_runs_a_script_as_saved_in_a_new_interpreter(relapse, tmp_path):
    script = tmp_path / "mon modèle.py"
    source = (
        "import os, sys\nos.environ['TORCHDYNAMO_VERBOSE'] = '1'\n"
        + PLANTED
        + "assert torch._dynamo.config.verbose and sys.argv[1:] == ['--n', '3']\n"
        + "assert 'TORCHINDUCTOR_COMPILE_THREADS' not in os.environ\n"
        + "torch.compile(lambda x: x + 1, backend=crashing)(torch.ones(1))\n"
    )
    script.write_text(source, encoding="utf-8-sig", newline="\r\n")
    ran = relapse("check", script.name, "--json", "--keep", "kept", "--", "--n", "3")
    document = json.loads(ran.stdout)
    assert (ran.returncode, document["answer"], document["failure"]["name"]) == (
        1,
        "present",
        "KeyError",
    )
    assert "lost Graph" in next(tmp_path.glob("kept/*/output.txt")).read_text()


@pytest.mark.parametrize(
    ("body", "flags", "status"), [(BUG, ["--find-fix"], 0), (OTHER_BUG, [], 125), ("pass", [], 0)]
)
def test_a_case_is_judged_by_its_signature_and_not_its_range(
    relapse, tmp_path, body, flags, status
):
    number = Suite(tmp_path).add("case", body, 'devices=("cpu", "cuda"), broken=()')
    ran = relapse("check", number, *flags, env={"CUDA_VISIBLE_DEVICES": ""})
    assert ran.returncode == status
    assert "needs a GPU" in ran.stdout


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["missing.py"], "is not a file"),
        (["broken.py"], "does not parse"),
        (["huge.py"], "over the limit"),
        (["inference_mode_matmul"], "Did you mean inference_mode_matmul_crash?"),
        (["181512", "--match", "("], "regular expression"),
        (["181512", "--env", "NAME"], "NAME=VALUE"),
        (["181512", "--python", "nowhere"], "nowhere"),
        (["--no-such-flag"], "--no-such-flag"),
    ],
)
def test_wrong_usage_exits_128_and_says_what_is_wrong(relapse, tmp_path, arguments, said):
    (tmp_path / "broken.py").write_text("def f(:")
    (tmp_path / "huge.py").write_text("#" * 2**21)
    ran = relapse("check", *arguments, env={"COLUMNS": "200"})
    assert (ran.returncode, ran.stdout) == (128, "")
    assert said in ran.stderr
