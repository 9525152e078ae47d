"""The committed results, the cases and the committed catalogue agree with one another."""

import pytest

from relapse.reports import catalogue
from relapse.workflows import store, suite

ROOT = suite.bundled_root()


@pytest.fixture(scope="module")
def cases():
    return suite.load(ROOT)


@pytest.fixture(scope="module")
def results(cases):
    return store.read(ROOT / "results" / "current.json").judged_again(cases)


def test_every_case_has_results_and_they_agree_with_its_range_and_signature(cases, results):
    objections = catalogue.objections(cases, results)
    assert not objections, "\n".join(
        [*objections, "Run `relapse matrix CASE --releases ... -o results/current.json`."]
    )


def test_the_catalogue_page_is_current(cases, results):
    committed = (ROOT / "docs" / "catalogue.md").read_text(encoding="utf-8")
    current = catalogue.page(cases, results)
    assert committed.splitlines() == current.splitlines(), "Run `relapse catalogue`."
