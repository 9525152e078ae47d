"""What counts as the same bug, and how many tries make it absent."""

from dataclasses import replace

import pytest

from relapse.judge.bug import Across, Bug, Effort
from relapse.model.failure import Failure
from relapse.model.outcome import Answer, Outcome, State
from relapse.model.retries import Rate
from relapse.model.signatures import Mismatch

CRASH = Failure("exception", "KeyError", "the bug")
OTHER = Failure("exception", "ValueError", "another")
WRONG = Failure("mismatch", "value", where="output", function="f")


def showing(failure, state=State.BUG):
    return Outcome(state, str(failure), failure, 1)


@pytest.mark.parametrize("across", Across)
def test_only_a_pass_is_absent_and_only_its_own_failure_is_present(across):
    bug = Bug(CRASH, across)
    assert bug.answer(Outcome(State.PASSES)) is Answer.ABSENT
    assert bug.answer(showing(CRASH)) is Answer.PRESENT
    hiding = [showing(OTHER), showing(CRASH, State.EAGER_FAILS), Outcome(State.UNPROVEN)]
    assert {bug.answer(outcome) for outcome in hiding} == {Answer.UNTESTABLE}


def test_under_other_settings_a_failure_must_have_the_pattern_or_be_the_same():
    bug = Bug(CRASH, Across.SETTINGS, match="bug")
    assert bug.is_shown_by(showing(replace(OTHER, message="a bug")))
    assert bug.is_shown_by(showing(CRASH, State.FAILS))
    assert not bug.is_shown_by(showing(OTHER))


def test_a_reduction_may_rename_the_wrong_function_and_a_neighbour_may_not():
    elsewhere = replace(WRONG, function="g")
    assert Bug(WRONG, Across.REDUCTIONS).is_like(elsewhere)
    assert not Bug(WRONG, Across.NEIGHBOURS).is_like(elsewhere)


def test_a_neighbour_needs_only_the_aspect_of_a_signature():
    signatures = (Mismatch("total", count=3),)
    assert Bug(None, Across.NEIGHBOURS, signatures=signatures).is_like(WRONG)
    assert not Bug(None, Across.SETTINGS, signatures=signatures).is_like(WRONG)
    wrong_dtype = replace(WRONG, name="dtype")
    assert not Bug(None, Across.NEIGHBOURS, signatures=signatures).is_like(wrong_dtype)


@pytest.mark.parametrize(
    ("bug", "tries"),
    [
        (Bug(None), [4, 20, 31]),
        (Bug(CRASH), [1, 1, 1]),
        (Bug(CRASH, rate=Rate(5, 5)), [1, 9, 9]),
        (Bug(CRASH, rate=Rate(10, 20)), [5, 20, 20]),
        (Bug(CRASH, rate=Rate(1, 20)), [20, 200, 200]),
        (Bug(CRASH, rate=Rate(1, 20), attempts=3), [3, 3, 3]),
        (Bug(CRASH, rate_is_declared=True), [None, None, None]),
    ],
)
def test_the_tries_follow_the_rate_and_the_effort(bug, tries):
    assert [bug.tries(effort) for effort in Effort] == tries


def test_another_failure_is_a_miss_when_the_rate_is_measured():
    assert Bug(CRASH).measure(lambda _: showing(CRASH), seen_on=1) == (5, 5)
    assert Bug(CRASH).measure(lambda _: showing(OTHER), seen_on=1) == (1, 20)
