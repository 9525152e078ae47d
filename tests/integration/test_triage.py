"""Each bug here is planted by its script, so that no release's fix can take it away."""

import time
from dataclasses import replace

import pytest

from relapse.judge.bench import Bench
from relapse.model.errors import CannotTell
from relapse.model.failure import Failure
from relapse.model.outcome import Answer
from relapse.model.program import Target
from relapse.workflows import suite
from relapse.workflows.ranking.resembling import nearest
from relapse.workflows.triage import investigate
from relapse.workflows.triage.blame import blame
from relapse.workflows.triage.culprit import Culprit
from relapse.workflows.triage.experiments import Inquiry
from relapse.workflows.triage.report import as_json, as_markdown
from relapse.workflows.vary.variations import inputs
from support.programs import BIG_WITH_A_WRONG_RELU, script
from support.suites import BUG, Suite

FAULTY_PATTERN = """
from torch._inductor import pattern_matcher
from torch._inductor.fx_passes.post_grad import pass_patterns

matmul = pattern_matcher.CallFunction(torch.ops.aten.mm.default, *[pattern_matcher.Arg()] * 2)

@pattern_matcher.register_graph_pattern(matmul, pass_dict=pass_patterns[1])
def planted_pattern(match, *_):
    ctypes.string_at(0)

torch.compile(lambda x: x @ x)(torch.ones(2, 2))
"""

FAULTY_DECOMPOSITION = """
from torch._inductor.decomposition import decompositions, fast_random_decomps

decompositions[torch.ops.aten.tan.default] = torch.cos
fast_random_decomps.cache_clear()
torch.compile(lambda x: torch.nn.functional.silu(x).tan())(torch.ones(2))
"""

# It fails under Dynamo, and then changes its failure or compiles nothing as the options vary.
FICKLE = """
def fickle(x):
    if torch.compiler.is_compiling():
        return x + 1
    return x

real = torch._dynamo.optimize

def optimize(backend, **settings):
    if settings.get("nopython"):
        raise ValueError("another failure")
    return (lambda function: function) if settings.get("dynamic") else real(backend, **settings)

torch._dynamo.optimize = optimize
torch.compile(fickle, backend="eager")(torch.ones(2))
"""


@pytest.fixture
def inquiry(pool, tmp_path):
    def make(source):
        program = script(tmp_path, f"import ctypes, torch\n{source}")
        return Inquiry(Target("script", (program,)), Bench(pool))

    return make


def test_a_pattern_that_kills_the_process_is_named(inquiry):
    found = blame(inquiry(FAULTY_PATTERN))
    assert found.layer == "inductor"
    assert found.culprit == Culprit("post_grad_passes", ("pass_pattern_1",), "planted_pattern")


def test_a_decomposition_that_gives_wrong_values_is_named(inquiry):
    found = blame(inquiry(FAULTY_DECOMPOSITION))
    assert (found.layer, found.certain) == ("decompositions", True)
    assert found.culprit == Culprit("decomposition", ("aten.tan.default",))


def test_neither_another_failure_nor_compiling_nothing_is_a_cure(inquiry):
    found = investigate(inquiry(FICKLE))
    answers = {trial.change: trial.answer for own in found.options.values() for trial in own}
    assert answers == {
        "dynamic=False": Answer.PRESENT,
        "dynamic=True": Answer.UNTESTABLE,
        "fullgraph=True": Answer.UNTESTABLE,
    }
    assert (found.blame.layer, found.workarounds) == ("dynamo", ())
    assert as_json(found)["options"]["fullgraph"]["matters"] is None
    assert "- **Layer:** Dynamo\n" in as_markdown(found)


def test_a_script_with_no_bug_is_not_triaged(inquiry):
    with pytest.raises(CannotTell, match="nothing to triage"):
        inquiry("torch.compile(lambda x: x + 1, backend='eager')(torch.ones(2))")


def test_only_the_declared_workarounds_that_work_are_given(pool, tmp_path):
    controls = """controls={
        "works": Control({"faulty": False}, workaround="Do this."),
        "fails": Control({"faulty": True}, workaround="Do that."),
    }"""
    Suite(tmp_path).add("bug", BUG, controls)
    report = Target.of(suite.load(tmp_path))
    found = investigate(Inquiry(report, Bench(pool)))
    assert [workaround.text for workaround in found.workarounds] == ["Do this."]


def test_similar_cases_share_the_message_and_not_just_the_type(tmp_path):
    made = Suite(tmp_path)
    number = made.add("same")
    made.add("unlike", fields='fails=Raises("KeyError", "other words")')
    source = tmp_path / "script.py"
    source.write_text("x.cumsum(0)")
    failure = Failure("exception", "KeyError", "the bug")
    (found,) = nearest(suite.load(tmp_path), source, failure, "dynamo")
    assert (found.case.declared.issue, found.same_signature) == (number, True)


@pytest.mark.long
def test_the_extent_says_which_changes_to_the_program_matter(inquiry, monkeypatch):
    monkeypatch.setattr(inputs, "SIZES", (1,))
    monkeypatch.setattr(inputs, "dtypes", lambda _: ())
    wrong = "x.clone() + (torch.compiler.is_compiling() and len(x) > 1)"
    found = investigate(
        inquiry(f"torch.compile(lambda x: {wrong}, backend='eager')(torch.ones(2))"), 600
    )
    goes, stays = as_markdown(found).partition("It goes away with")[2].split("It stays with")
    assert "size 1 in place of 2" in goes and "a stride of 2" in stays


@pytest.mark.long
def test_what_is_known_is_reported_when_the_budget_ends(inquiry, monkeypatch):
    asked, attempt = inquiry(FAULTY_DECOMPOSITION), Inquiry.attempt

    def spending(self, change, settings):
        if change == "under the bisector":
            self.bench.options = replace(self.bench.options, ends_at=time.monotonic() + 0.01)
        return attempt(self, change, settings)

    monkeypatch.setattr(Inquiry, "attempt", spending)
    found = investigate(asked, 600)
    assert (found.blame.layer, found.blame.culprit) == ("decompositions", None)
    assert found.unfinished[:2] == ("the pass", "the options") and not found.notes
    assert "**The budget ended**" in as_markdown(found) and "dynamic" not in found.options


@pytest.mark.long
def test_a_big_model_is_triaged_on_its_slice(pool, tmp_path):
    target = Target("script", (script(tmp_path, BIG_WITH_A_WRONG_RELU),))
    found = investigate(Inquiry(target, Bench(pool), tmp_path / "slice.py"))
    assert found.blame.layer == "inductor" and "call 1 of big" in found.reason
    assert ".relu()" in found.slice and "0.9" not in found.slice
    assert found.slice in as_markdown(found)
