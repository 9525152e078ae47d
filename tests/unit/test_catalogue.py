"""The committed results, the cases and the committed catalogue agree with one another."""

import pytest

from relapse import Raises
from relapse.storage import results as store
from relapse.storage.rejudging import judged_again
from relapse.workflows import suite
from relapse.workflows.catalogue import report

ROOT = suite.bundled_root()


@pytest.fixture(scope="module")
def cases():
    return suite.load(ROOT)


@pytest.fixture(scope="module")
def results(cases):
    return judged_again(store.read(ROOT / store.CURRENT), cases)


def test_every_case_has_results_and_they_agree_with_its_range_and_signature(cases, results):
    objections = report.objections(cases, results)
    assert not objections, "\n".join(
        [*objections, "Run `relapse matrix CASE --releases ... -o results/current.json`."]
    )


def test_the_catalogue_page_is_current(cases, results):
    committed = (ROOT / "docs" / "catalogue.md").read_text(encoding="utf-8")
    current = report.page(cases, results)
    assert committed.splitlines() == current.splitlines(), "Run `relapse catalogue`."


def test_no_exception_signature_matches_another_reports_failure_unless_they_are_one_bug(
    cases, results
):
    issues = {case.id: case.declared for case in cases}
    failures = {
        (issues[result.subject].issue, issues[result.subject].duplicates, result.failure)
        for run in results.runs
        for result in run.results
        if result.verdict.shows_bug
    }
    confused = {
        f"{case.id}: {signature} matches {issue}'s {failure}"
        for case in cases
        for signature in case.declared.signatures
        for issue, duplicates, failure in failures
        if isinstance(signature, Raises) and signature.matches(failure)
        if issue not in (case.declared.issue, *case.declared.duplicates)
        if case.declared.issue not in duplicates
    }
    assert not confused, "\n".join([*sorted(confused), "Tighten it, or declare `same_bug_as`."])


def test_no_stored_verdict_is_red_since_the_report_page_shows_them_as_stored():
    runs = store.read(ROOT / store.CURRENT).runs
    red = {result.subject for run in runs for result in run.results if result.verdict.red}
    assert not red, "Measure these again, now that their cases are mended."
