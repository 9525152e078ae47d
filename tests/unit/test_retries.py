import pytest

from relapse import Flaky
from relapse.model.errors import RelapseError
from relapse.model.retries import Rate, lowest_rate, tries_needed
from support.properties import given, st


def test_the_lower_bound_has_its_closed_form_at_both_ends():
    assert lowest_rate(5, 5) == pytest.approx(0.05 ** (1 / 5))
    assert lowest_rate(1, 20) == pytest.approx(1 - 0.95 ** (1 / 20), rel=1e-4)


@pytest.mark.parametrize(
    ("hits", "tries", "attempts"), [(81, 300, 27), (98, 100, 20), (1, 20, 2694)]
)
def test_a_rarer_bug_gets_more_tries_and_none_gets_under_twenty(hits, tries, attempts):
    assert Flaky(hits=hits, tries=tries, on="anything").attempts == attempts


@given(hits=st.integers(1, 40), misses=st.integers(0, 40))
def test_the_tries_are_the_fewest_that_reach_the_confidence(hits, misses):
    rate = Rate(hits, hits + misses)
    needed = tries_needed(lowest_rate(*rate))
    assert rate.confidence(needed - 1) < 0.999 <= rate.confidence(needed)


def test_a_bug_that_was_never_hit_has_no_rate():
    with pytest.raises(RelapseError, match="no measured rate"):
        Flaky(hits=0, tries=500, on="anything")
