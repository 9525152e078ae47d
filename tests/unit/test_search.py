import math

from relapse.model.outcome import Answer
from relapse.model.search import PATIENCE, Edge, edges, next_build, steps_left
from support.properties import given, st

GOOD, BAD, SKIP = Answer.ABSENT, Answer.PRESENT, Answer.UNTESTABLE
rows = st.lists(st.sampled_from(Answer), min_size=1, max_size=40)


def row(text):
    return [{".": GOOD, "x": BAD, "?": SKIP}[letter] for letter in text]


def search(truth, exhaustive=False):
    """The final answers, the builds in the order tried, and the estimate before each."""
    answers, order, estimates = [None] * len(truth), [], []
    while (at := next_build(answers, exhaustive=exhaustive)) is not None:
        assert answers[at] is None
        estimates.append(steps_left(answers, exhaustive=exhaustive))
        answers[at] = truth[at]
        order.append(at)
    assert steps_left(answers, exhaustive=exhaustive) == 0
    return answers, order, estimates


@st.composite
def one_edge(draw):
    old, new = draw(st.permutations([GOOD, BAD]))
    return [old] * draw(st.integers(1, 70)) + [new] * draw(st.integers(1, 70))


@given(one_edge())
def test_one_edge_is_found_in_a_logarithmic_number_of_builds(truth):
    answers, order, _ = search(truth)
    assert edges(answers) == edges(truth)
    assert len(order) <= math.ceil(math.log2(len(truth))) + 2


@given(one_edge())
def test_the_steps_left_are_never_too_few(truth):
    _, order, estimates = search(truth)
    assert all(estimate >= len(order) - step for step, estimate in enumerate(estimates))
    assert estimates[0] <= math.ceil(math.log2(len(truth))) + 2


@given(one_edge(), st.sets(st.integers(1, 138)))
def test_untestable_builds_widen_the_answer_no_more_than_they_must(truth, broken):
    truth = [SKIP if at in broken - {len(truth) - 1} else a for at, a in enumerate(truth)]
    assert edges(search(truth)[0]) == edges(truth)


@given(rows)
def test_whatever_the_builds_do_a_change_that_is_reported_is_real(truth):
    assert set(edges(search(truth)[0])) <= set(edges(truth))


@given(rows.filter(lambda truth: len(truth) > 1))
def test_both_ends_come_first(truth):
    assert search(truth)[1][:2] == [len(truth) - 1, 0]


@given(rows)
def test_an_exhaustive_search_tries_every_build(truth):
    assert search(truth, exhaustive=True)[0] == truth


def test_a_bug_that_comes_and_goes_has_two_changes():
    assert edges(row("..xx?.")) == [Edge(1, 2, "broke"), Edge(3, 5, "fixed")]


def test_ends_that_agree_end_the_search():
    assert search(row("..xx.."))[1] == [5, 0]


def test_an_untestable_end_yields_to_its_neighbour():
    assert edges(search(row("?????.xxx?"))[0]) == [Edge(5, 6, "broke")]


def test_a_run_of_untestable_builds_away_from_the_edge_is_not_walked_through():
    truth = row("." * 26 + "?" * 10 + "." * 20 + "x" * 4)
    assert [truth[at] for at in search(truth)[1]].count(SKIP) == 1


def test_a_target_that_runs_nowhere_does_not_cost_every_download():
    assert len(search(row("?" * 60))[1]) == PATIENCE
