"""Real pytest runs over made-up cases: each cell of the verdict table, proof, needs and retries."""

from dataclasses import replace
from xml.etree import ElementTree

import pytest

from relapse.judge.options import Options
from relapse.judge.pool import Pool
from relapse.model.outcome import State
from relapse.model.program import Program
from relapse.model.results import Results, Run
from relapse.model.verdict import Verdict
from relapse.storage import results as store
from relapse.storage.digests import digest_of
from relapse.workflows import suite as suites
from relapse.workflows.run.testing import run_test
from support.suites import BUG, OTHER_BUG, Suite

STATUSES = {
    "broken": "broken=Releases()",
    "good": 'broken=Releases(fixed_in="2.7.0"), measured_from="2.6.0"',
    "unknown": 'measured_from="99.0.0"',
}
BEHAVIOURS = {"passes": "pass", "signature": BUG, "other": OTHER_BUG}
TABLE = {
    ("passes", "broken"): "fixed",
    ("passes", "good"): "pass",
    ("passes", "unknown"): "pass",
    ("signature", "broken"): "known",
    ("signature", "good"): "regressed",
    ("signature", "unknown"): "known",
    ("other", "broken"): "changed",
    ("other", "good"): "changed",
    ("other", "unknown"): "changed",
}

CONTROL = 'controls={"sound": {"faulty": False}}'
NO_GRAPH = """
import torch
def run(compile):
    return compile(lambda: 1, backend="eager")()
"""
ONLY_TORCH_COMPILES = """
import torch
def run(compile):
    compile(torch.sin)
    return torch.cond(torch.tensor(True), lambda x: x.sin(), lambda x: x.cos(), (torch.ones(2),))
"""
TWO_ITEMS = """
import torch
def run(compile, wrong=(), start=0):
    out = compile(lambda x: x + 1, backend="eager")(torch.zeros(2, 2) + start)
    items = {"out": out, "grad": out.clone()}
    if compile.__self__.compiler is not None:
        items |= {item: change(out) for item, change in ((i, eval(c)) for i, c in wrong)}
    return items
"""
THIRD_TRY_FAILS = """
log = Path(__file__).with_suffix(".log")
log.write_text((log.read_text() if log.exists() else "") + f"{os.getpid()}\\n")
if len(log.read_text().split()) == 3:
    raise KeyError("the bug")
"""
FLAKY = 'flaky=Flaky(hits=50, tries=100, on="anything", fresh={})'
MISMATCHES = {
    "value": "lambda t: t + 1",
    "dtype": "lambda t: t.double()",
    "shape": "lambda t: t[0].clone()",
    "stride": "lambda t: t.clone().t()",
    "aliasing": "lambda t: t",
}


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    suite = Suite(tmp_path_factory.mktemp("verdicts") / "privé suite")
    suite.temporary = tmp_path_factory.mktemp("tmp")  # Inductor cannot build in a path with spaces
    for behaviour, status in TABLE:
        suite.add(f"{behaviour}_{status}", BEHAVIOURS[behaviour], STATUSES[status])
    suite.add("eager_fails", BUG, when="True")
    suite.add("own_reference", BUG, 'eager_arguments={"faulty": False}', when="faulty")
    suite.add("control_fails", BUG, CONTROL, when="compiled")
    suite.add("no_graph", source=NO_GRAPH)
    suite.add("rightly_no_graph", fields="graphless=True", source=NO_GRAPH)
    suite.add("only_torch_compiles", source=ONLY_TORCH_COMPILES)
    suite.add("returns_nothing", "return None", when="True")
    suite.add("needs_more", BUG, 'needs=Needs(torch="99.0")')
    suite.add("control_needs", BUG, 'controls={"new": Control(needs=Needs(torch="99.0"))}')
    suite.add("eager_broken", BUG, 'eager_broken=EagerBroken("it divides by zero", Releases())')
    suite.add("unmet", fields="preconditions=CudaGraphRecorded()")
    suite.add("claim", fields='claims=CodeHas("a kernel", "cpp_"), fails=FailedClaim("a kernel")')
    suite.add("accepted", OTHER_BUG, 'accepts=Raises("ValueError", "something")')
    suite.add("disk_full", "raise OSError(28, os.strerror(28))", 'fails=Raises("OSError")')
    raises = 'eager_raises=Raises("KeyError"), fails=Mismatch(aspect="raises")'
    suite.add("missing_error", BUG, raises, when="not compiled")
    suite.add("both_raise", BUG, raises, when="True")
    for aspect, change in MISMATCHES.items():
        fields = (
            f'fails=Mismatch("grad", "{aspect}"), arguments={{"wrong": [("grad", "{change}")]}}'
        )
        suite.add(f"wrong_{aspect}", fields=fields, source=TWO_ITEMS)
    both = [(item, MISMATCHES["value"]) for item in ("out", "grad")]
    fields = f'fails=Mismatch("grad"), arguments={{"wrong": {both}}}'
    suite.add("wrong_elsewhere", fields=fields, source=TWO_ITEMS)
    signs = {"wrong": [("grad", "lambda t: -(t * 0)")], "start": -1}
    fields = f'fails=Mismatch("grad", "signed_zero"), arguments={signs}'
    suite.add("wrong_sign", fields=fields, source=TWO_ITEMS)
    suite.add("flaky_shared", THIRD_TRY_FAILS, f"{FLAKY.format(False)}, {CONTROL}")
    suite.add("flaky_fresh", THIRD_TRY_FAILS, FLAKY.format(True))
    suite.add("flaky_unseen", fields=FLAKY.format(False))
    return suite


@pytest.fixture(scope="module")
def outcome(suite):
    return suite.run(
        "-n2",
        "-v",
        "--junit-xml=junit.xml",
        "--keep=kept",
        env={"TORCHDYNAMO_DISABLE": "1", "RELAPSE_OFFLINE": ""},
    )


@pytest.mark.parametrize(("behaviour", "status"), TABLE)
def test_each_cell_of_the_table_has_its_verdict_and_colour(suite, outcome, behaviour, status):
    verdict = TABLE[behaviour, status]
    assert outcome.verdict(f"{behaviour}_{status}") == verdict

    (case,) = (
        case
        for case in ElementTree.parse(suite.root / "junit.xml").iter("testcase")
        if f"test_{behaviour}_{status}_" in case.get("classname") and "compiled" in case.get("name")
    )
    properties = {p.get("name"): p.get("value") for p in case.iter("property")}
    assert properties == {"verdict": verdict, "tries": "1"}
    assert (case.find("failure") is not None) == (verdict in ("regressed", "changed"))
    assert (case.find("skipped[@type='pytest.xfail']") is not None) == (verdict == "known")


@pytest.mark.parametrize(
    ("name", "variant", "verdict", "reason"),
    [
        ("eager_fails", "cpu-eager", "invalid", "eager variant failed"),
        ("eager_fails", "cpu-compiled", "invalid", "fails in eager too"),
        ("own_reference", "cpu-eager", "pass", ""),
        ("own_reference", "cpu-compiled", "known", "the bug"),
        ("control_fails", "cpu-compiled", "known", "the bug"),
        ("control_fails", "cpu-control-sound", "invalid", "control variant failed"),
        ("no_graph", "cpu-compiled", "invalid", "made no graph"),
        ("only_torch_compiles", "cpu-compiled", "invalid", "made no graph"),
        ("rightly_no_graph", "cpu-compiled", "fixed", ""),
        ("returns_nothing", "cpu-compiled", "invalid", "nothing to compare"),
        ("needs_more", "cpu-compiled", "skipped", "needs torch 99.0"),
        ("control_needs", "cpu-compiled", "known", "the bug"),
        ("control_needs", "cpu-control-new", "skipped", "needs torch 99.0"),
        ("eager_broken", "cpu-compiled", "skipped", "it divides by zero"),
        ("unmet", "cpu-compiled", "skipped", "a CUDA graph was recorded"),
        ("claim", "cpu-compiled", "known", "a kernel"),
        ("accepted", "cpu-compiled", "fixed", ""),
        ("disk_full", "cpu-compiled", "invalid", "the machine is at fault"),
        ("missing_error", "cpu-eager", "pass", ""),
        ("missing_error", "cpu-compiled", "known", "compiled returns"),
        ("both_raise", "cpu-compiled", "fixed", ""),
        *((f"wrong_{aspect}", "cpu-compiled", "known", aspect) for aspect in MISMATCHES),
        ("wrong_sign", "cpu-compiled", "known", "eager 0, compiled -0"),
        ("wrong_elsewhere", "cpu-compiled", "changed", "out: 4 of 4 values differ"),
        ("flaky_unseen", "cpu-compiled", "fixed", "not seen in 20 tries"),
        ("flaky_shared", "cpu-control-sound", "pass", "not seen in 20 tries"),
    ],
)
def test_a_verdict_comes_with_its_reason(outcome, name, variant, verdict, reason):
    assert outcome.verdict(name, variant) == verdict
    assert reason in outcome.result(name, variant).reason


@pytest.mark.parametrize(("name", "processes"), [("flaky_shared", 1), ("flaky_fresh", 3)])
def test_retries_stop_at_the_first_failure(suite, outcome, name, processes):
    assert (outcome.verdict(name), outcome.result(name).tries) == ("known", 3)
    (log,) = suite.root.glob(f"repros/*/{name}_*.log")
    assert len(log.read_text().split()) == 3
    assert len(set(log.read_text().split())) == processes


def test_the_summary_gives_the_edit_that_records_a_fix(outcome):
    release = outcome.runs[0].machine.version
    edit = f'test_passes_broken_1001.py, test_it: broken=Releases(fixed_in="{release}")'
    assert edit in outcome.output


def test_an_inherited_compiler_variable_is_cleared_and_listed(outcome):
    assert "cleared from the environment: TORCHDYNAMO_DISABLE" in outcome.output


def test_a_red_test_shows_the_childs_traceback_and_how_to_rerun_it(outcome):
    assert outcome.status == 1
    assert 'other_good_1008.py", line 15, in run' in outcome.output
    rerun = "pytest 'tests/regressions/made_up/test_other_good_1008.py::test_it[cpu-compiled]'"
    assert rerun in outcome.output


def test_keep_holds_each_failure_and_no_pass(suite, outcome):
    (kept,) = suite.root.glob("kept/*other_good*/output.txt")
    assert "ValueError: something else" in kept.read_text()
    assert not list(suite.root.glob("kept/*passes_*"))


def test_nothing_outlives_the_run(suite, outcome):
    assert suite.leftovers() == []


def test_an_unrecorded_fix_is_green_unless_strict(suite):
    selection = ("--issue=1001", "--issue=1004", "-m", "broken")
    relaxed, strict = suite.run(*selection), suite.run(*selection, "--strict-fixed")
    assert [result.verdict.value for result in relaxed.results] == ["fixed", "known"]
    assert (relaxed.status, strict.status) == (0, 1)
    assert "fixed, and not yet recorded" in strict.output


def test_turning_dynamo_off_on_purpose_makes_no_bug_look_fixed(suite):
    selection = ("-m", "compiled", "-k", "passes_broken or rightly_no_graph or both_raise")
    outcome = suite.run(*selection, "--env=TORCHDYNAMO_DISABLE=1")
    assert [result.verdict.value for result in outcome.results] == ["invalid"] * 3
    assert outcome.runs[0].env == {"TORCHDYNAMO_DISABLE": "1"}


@pytest.mark.parametrize("workers", ["0", "2"])
def test_a_number_that_matches_nothing_is_an_error(suite, workers):
    outcome = suite.run("--issue=1001", "--issue=77", "-n", workers)
    assert outcome.status == 4
    assert "--issue 77 matches no case" in outcome.output


def test_markers_select_what_they_say(suite):
    def selected(expression):
        lines = suite.run("--co", "-q", "--isolation=spawn", "-k", "flaky_shared", "-m", expression)
        return [line.split("[")[1][:-1] for line in lines.output.splitlines() if "::" in line]

    assert selected("made_up and cpu and flaky and not compiled") == ["cpu-control-sound"]
    assert selected("broken or eager") == ["cpu-eager", "cpu-compiled"]


@pytest.mark.long
def test_attempts_overrides_the_derived_tries(suite):
    outcome = suite.run("-m", "compiled", "-k", "flaky_unseen", "--attempts=3", "--isolation=spawn")
    assert outcome.result("flaky_unseen").reason == "not seen in 3 tries"


def test_a_selection_that_can_only_be_skipped_is_not_green(tmp_path):
    suite = Suite(tmp_path)
    suite.add("on_gpu", BUG, 'devices=("cpu", "cuda")')
    outcome = suite.run("-m", "cuda", "--isolation=spawn", env={"CUDA_VISIBLE_DEVICES": ""})
    assert outcome.status == 1
    assert "Nothing ran" in outcome.output
    assert "needs a GPU" in outcome.output


def test_a_release_that_was_measured_as_broken_is_never_called_fixed(pool, tmp_path):
    """The bug needs something that this run lacks, as one that needs vectors would."""
    made = Suite(tmp_path)
    made.add("needs_luck", BUG, when="compiled and 'LUCK' in os.environ")
    (case,) = suites.load(tmp_path)
    program = Program.of(next(v for v in case.variants() if v.role == "compiled"))
    assert run_test(program, pool, Options())[0].verdict is Verdict.FIXED

    lucky = program.under(replace(program.settings, env={"LUCK": "1"}))
    known = replace(run_test(lucky, pool, Options())[0], digest=digest_of(program))
    for torch, verdict in ((pool.machine.torch, Verdict.SKIPPED), ("2.7.0", Verdict.FIXED)):
        measured = Run(machine=replace(pool.machine, torch=torch), date="", results=(known,))
        store.write(tmp_path / store.CURRENT, Results({case.id: program.subject}, (measured,)))
        result, _ = run_test(program, pool, Options())
        assert result.verdict is (Verdict.FIXED if pool.machine.version.development else verdict)


def test_the_vector_level_is_the_one_that_inductor_uses():
    with Pool(env={"CXX": "false"}, isolation="spawn") as pool:
        assert pool.machine.cpu == "DEFAULT"


def test_a_mode_of_the_programs_does_not_see_how_its_values_are_read(judge):
    outcome = judge("""
        class Counting(torch.overrides.TorchFunctionMode):
            def __torch_function__(self, func, types, args=(), kwargs=None):
                seen.append(func)
                return func(*args, **(kwargs or {}))

        seen, x = [], torch.ones(2)
        identity = torch.compile(lambda x: x, backend="eager")
        torch.compile(torch.sin, backend="eager")(x)
        with Counting():
            identity(x)
        assert not seen, seen
    """)
    assert outcome.state is State.PASSES, outcome.reason
