from dataclasses import replace

import pytest

from relapse import Mismatch
from relapse.model.errors import RelapseError
from relapse.model.failure import Difference, Failure
from relapse.storage import results as store
from relapse.workflows import suite

WRONG = Difference(
    role="result",
    item=("result",),
    aspect="value",
    expected="1e+06",
    actual="-0",
    size=6,
    count=2,
    largest=1.8649,
    index=(0, 1),
)


@pytest.mark.parametrize(
    ("field", "right", "wrong"),
    [
        ("eager", 1000000, 1000001),
        ("eager", 1000000.2, "1"),
        ("compiled", -0.0, 0),
        ("compiled", {"-0", 3}, {None, False}),
        ("count", 2, 6),
        ("count", range(1, 3), range(3, 7)),
        ("size", 6, 2),
        ("largest", 1.86, 1.87),
        ("at", (0, 1), (1, 0)),
        ("parts", 1, 2),
    ],
)
def test_each_field_pins_its_value_whatever_the_message_says(field, right, wrong):
    failure = replace(Failure.mismatch([WRONG]), message="other words")
    assert Mismatch(**{field: right}).matches(failure)
    assert not Mismatch(**{field: wrong}).matches(failure)


def test_none_is_a_value_like_any_other():
    assert Mismatch(compiled=None).matches(Failure.mismatch([replace(WRONG, actual="None")]))
    assert not Mismatch(compiled=None).matches(Failure.mismatch([WRONG]))


def test_a_second_wrong_value_does_not_hide_behind_the_pinned_one():
    failure = Failure.mismatch([WRONG, replace(WRONG, actual="7")])
    assert not Mismatch(count=2).matches(failure)
    assert Mismatch(count=2, parts=2).matches(failure) and Mismatch().matches(failure)


def test_items_are_matched_as_a_set_and_a_key_may_have_a_comma():
    failure = Failure.mismatch([replace(WRONG, role="a"), replace(WRONG, role="b")])
    assert Mismatch("b,a").matches(failure) and not Mismatch("a").matches(failure)
    assert Mismatch("x, y").matches(Failure.mismatch([replace(WRONG, role="x, y")]))


def test_a_pattern_still_meets_the_wording_that_it_was_written_for():
    words = (
        r"^result: 2 of 6 values differ, by up to 1\.86; at \[0, 1\]: eager 1e\+06, compiled -0$"
    )
    assert Mismatch("result", "value", words).matches(Failure.mismatch([WRONG]))


@pytest.mark.parametrize("fields", [{"count": "2"}, {"at": [0]}, {"eager": set()}])
def test_a_field_that_could_never_match_is_refused(fields):
    with pytest.raises(RelapseError, match=f"cannot take {next(iter(fields))}="):
        Mismatch(**fields)


def test_the_suites_signatures_pin_values_by_fields_and_refuse_other_values():
    cases = {case.id: case.declared for case in suite.load(suite.bundled_root())}
    mismatches = [s for c in cases.values() for s in c.signatures if isinstance(s, Mismatch)]
    assert sum(bool(signature.pattern) for signature in mismatches) <= 10
    pinned = [
        (signature, result.failure)
        for run in store.read(suite.bundled_root() / store.CURRENT).runs
        for result in run.results
        if result.failure
        for signature in cases[result.subject].signatures
        if isinstance(signature, Mismatch) and signature.has_fields
        if signature.matches(result.failure)
    ]
    assert len(pinned) > 100
    for signature, failure in pinned:
        assert not signature.matches(replace(failure, actual="?", size=-1))


def test_a_place_is_pinned_only_in_a_tensor_of_several_elements():
    assert not Mismatch(at=(0,)).matches(Failure.mismatch([replace(WRONG, size=1, index=(0,))]))
