from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from relapse.judge.options import Options
from relapse.model.entries import Script
from relapse.model.failure import Failure
from relapse.model.machine import Machine
from relapse.model.outcome import Outcome, State
from relapse.model.program import Program
from relapse.model.retries import Rate
from relapse.workflows.vary import trials
from relapse.workflows.vary.neighbours import Neighbour
from relapse.workflows.verify import verifier
from relapse.workflows.verify.report import markdown
from relapse.workflows.verify.ruling import Probe, Row, Verification, wants_other_binaries
from support.traces import SCRIPT, call, compiled_run, off

MACHINE = Machine(torch="2.13.0")
PASS = Outcome(State.PASSES, tries=1)
BUG = Outcome(State.BUG, "KeyError: the bug")
ITS_OTHER_FORM = Outcome(State.BUG, "value mismatch")
OTHER = Outcome(State.FAILS, "ValueError: other")
EAGER = Outcome(State.EAGER_FAILS, "it fails in eager too")
UNCOMPILED = Outcome(State.UNPROVEN, "it made no graph")
VOID = Outcome(State.VOID, "the disk is full")
SKIP = Outcome(State.SKIPPED, "needs a GPU")
FIXED = ("target", BUG, PASS)


def verification(*rows, device=None, varied=False):
    probes = (
        Probe("other" if role == "suite" else "case", f"v{n}", role, "cpu")
        for n, (role, *_) in enumerate(rows)
    )
    made = tuple(
        Row(probe, *sides, same_bug=sides[0] is sides[1])
        for probe, (_, *sides) in zip(probes, rows, strict=True)
    )
    return Verification(rows=made, before=MACHINE, after=MACHINE, device=device, varied=varied)


@pytest.mark.parametrize(
    "rows",
    [
        [FIXED],
        [FIXED, ("control", PASS, PASS), ("control", SKIP, SKIP)],
        [FIXED, ("control", OTHER, PASS)],
        [FIXED, ("target", SKIP, SKIP)],
        [FIXED, ("target", PASS, PASS)],
        [FIXED, ("suite", BUG, BUG), ("suite", BUG, OTHER), ("suite", EAGER, EAGER)],
        [("suite", BUG, PASS), ("suite", SKIP, SKIP)],
    ],
)
def test_these_are_verified(rows):
    assert verification(*rows).objections == []
    assert verification(*rows).ruling.value == 0


@pytest.mark.parametrize(
    ("rows", "status", "reason"),
    [
        ([("target", BUG, BUG)], 1, "still fails: KeyError"),
        ([FIXED, ("target", BUG, BUG)], 1, "[v1] still fails"),
        ([("target", BUG, OTHER)], 1, "fails differently: ValueError"),
        ([("target", BUG, ITS_OTHER_FORM)], 1, "fails differently: value mismatch"),
        ([("target", BUG, EAGER)], 1, "fails differently: it fails in eager"),
        ([("target", PASS, PASS), ("target", SKIP, SKIP)], 1, "case did not fail before"),
        ([("target", PASS, BUG)], 1, "passed before and broke"),
        ([FIXED, ("control", PASS, OTHER)], 1, "[v1] passed before and broke"),
        ([("target", BUG, UNCOMPILED), ("control", PASS, UNCOMPILED)], 1, "broke: it made no"),
        ([FIXED, ("suite", PASS, EAGER)], 1, "other[v1] passed before and broke"),
        ([("suite", PASS, BUG)], 1, "broke"),
        ([("target", BUG, UNCOMPILED)], 125, "after the change, it made no graph"),
        ([("target", BUG, SKIP)], 125, "after the change, needs a GPU"),
        ([("target", BUG, VOID)], 125, "the disk is full"),
        ([("target", OTHER, PASS)], 125, "before the change, ValueError"),
        ([("target", EAGER, PASS)], 125, "before the change, it fails in eager"),
        ([("target", PASS, PASS), ("target", VOID, PASS)], 125, "the disk is full"),
        ([("target", SKIP, SKIP), ("control", PASS, PASS)], 125, "no form that runs here"),
        ([FIXED, ("control", OTHER, OTHER)], 125, "fails on both sides"),
        ([FIXED, ("control", PASS, VOID)], 125, "the disk is full"),
        ([FIXED, ("suite", PASS, VOID)], 125, "the disk is full"),
        ([("suite", SKIP, SKIP), ("suite", VOID, VOID)], 125, "no case that could be judged"),
    ],
)
def test_these_are_not_and_say_why(rows, status, reason):
    found = verification(*rows)
    assert found.ruling.value == status
    assert reason in str(found.objections[0])


def test_a_skipped_form_counts_once_its_device_is_asked_for():
    assert verification(FIXED, ("target", SKIP, SKIP), device="cuda").ruling.value == 125


def test_each_target_must_have_failed():
    fixed = Row(Probe("one.py", "", "target"), BUG, PASS)
    healthy = Row(Probe("two.py", "", "target"), PASS, PASS)
    found = Verification(rows=(fixed, healthy), before=MACHINE, after=MACHINE)
    assert list(map(str, found.objections)) == ["two.py did not fail before"]


def test_the_report_states_the_confidence_that_the_clean_tries_give():
    flaky = Outcome(State.BUG, "race", tries=3, rate=Rate(81, 300))
    report = markdown(verification(("target", flaky, Outcome(State.PASSES, tries=10))), None, {})
    assert "fails on try 3 (hit rate 81 in 300)" in report
    assert "passes 10 tries (92.4% confidence)" in report  # 1 - (1 - 0.228) ** 10


def test_the_report_lists_what_else_is_fixed_and_broken():
    report = markdown(verification(("suite", BUG, PASS), ("suite", PASS, OTHER)), None, {})
    assert "Also fixes:\n\n- `other[v0]`: `KeyError: the bug`" in report
    assert "Also breaks:\n\n- `other[v1]`: `ValueError: other`" in report


def test_a_message_stays_text_in_the_report():
    rude = Outcome(State.FAILS, "a | b `c`\n@someone <b>")
    report = markdown(verification(("target", BUG, rude)), None, {})
    assert "| fails: `` a \\| b `c` @someone <b> `` |" in report


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("module 'torch._C' has no attribute '_new'", True),
        ("'torch._C._dynamo.guards.GuardManager' object has no attribute 'add_new'", True),
        ("cannot import name 'new' from 'torch._C._dynamo.eval_frame'", True),
        ("'_OpNamespace' 'aten' object has no attribute 'new'", True),
        ("module 'torch._dynamo' has no attribute 'typo'", False),
        ("'NoneType' object has no attribute 'shape'", False),
    ],
)
def test_python_that_outruns_the_binaries_is_recognised(message, expected):
    assert wants_other_binaries(message) is expected


@pytest.mark.parametrize(
    ("sides", "status", "words"),
    [
        ([(BUG, PASS), (PASS, PASS)], 0, "fixed 1, passes 1"),
        ([(BUG, PASS), (BUG, BUG)], 1, "still fails, so the fix is incomplete"),
        ([(BUG, OTHER)], 1, "fails differently, so the fix is incomplete"),
        ([(PASS, OTHER)], 1, "passed before and broke"),
        ([(BUG, PASS), (OTHER, OTHER)], 0, "failed before too, and not with the target's bug"),
        ([(BUG, VOID)], 125, "no neighbour that was compared"),
        ([(BUG, PASS), (BUG, VOID)], 125, "was not judged"),
        ([(BUG, PASS), (PASS, VOID)], 125, "was not judged"),
        ([(BUG, PASS), (OTHER, VOID)], 0, "fixed 1"),
        ([], 125, "no neighbour that was compared"),
    ],
)
def test_neighbours_say_whether_a_fix_is_complete(sides, status, words):
    found = verification(FIXED, *(("neighbour", *pair) for pair in sides), varied=True)
    assert (found.ruling.value, words in markdown(found, None, {})) == (status, True)


HANG = Failure("timeout", "timeout", "no result in 300 s")
REFUSAL = Failure("exception", "Unsupported", "Dynamo cannot trace this")


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [
        (PASS, Outcome(State.BUG, "", HANG), 1),
        (BUG, Outcome(State.BUG, "", HANG), 1),
        (PASS, Outcome(State.FAILS, "", HANG), 1),
        (PASS, Outcome(State.BUG, "", REFUSAL), 1),
        (BUG, Outcome(State.BUG, "", REFUSAL), 125),
        (BUG, UNCOMPILED, 125),
        (BUG, PASS, 0),
    ],
)
def test_what_a_search_excuses_does_not_verify_a_change(monkeypatch, before, after, status):
    bench = SimpleNamespace(runs=lambda *_: nullcontext(), judge=lambda *_: after)
    monkeypatch.setattr(trials.Origin, "_why_invalid", lambda *_: "")
    neighbour = Neighbour(Program.at(Script(path="a.py"), "a.py"), "")
    trial = trials.Origin(neighbour, None, {}).attempt(neighbour, bench, script=False)
    rows = [("neighbour", BUG, PASS), ("neighbour", before, trial.outcome_after(before))]
    assert verification(FIXED, *rows, varied=True).ruling.value == status


@pytest.mark.parametrize(("differences", "state"), [((), State.PASSES), ((off(),), State.UNPROVEN)])
def test_a_pattern_that_is_gone_verifies_nothing_while_a_difference_is_open(differences, state):
    unmatched = Outcome(State.UNPROVEN, trace=compiled_run(call("f", 1, *differences)))
    plain = SimpleNamespace(judge=lambda *_, **__: unmatched)
    bench = SimpleNamespace(
        options=Options(match="the bug"), judge=lambda *_, **__: PASS, under=lambda _: plain
    )
    assert verifier._again(SCRIPT, bench, BUG).state is state
