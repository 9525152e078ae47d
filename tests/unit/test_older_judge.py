"""An older judge's pass is shown, and decides nothing."""

import pytest

from relapse.model.entries import Script
from relapse.model.program import Program
from relapse.model.results import JUDGE
from relapse.storage import results as store
from relapse.storage.transitions import Shift
from relapse.workflows.diff.comparing import compare
from relapse.workflows.diff.report import as_text
from relapse.workflows.matrix import markdown, measuring, terminal
from relapse.workflows.matrix.grid import grid_of
from relapse.workflows.matrix.pooling import as_one
from relapse.workflows.report import html
from support.stored import result, run, stored

OLD = JUDGE - 1


@pytest.fixture
def diff(tmp_path):
    def diff(before, after):
        store.write(
            file := tmp_path / "r.json", stored(run("2.8.0", *before), run("2.9.0", *after))
        )
        return compare(f"{file}:2.8.0", f"{file}:2.9.0")

    return diff


@pytest.mark.parametrize("before", ["known", "pass"])
def test_it_is_no_gain_and_does_not_clear_an_upgrade(diff, before):
    found = diff([result("a_1", before)], [result("a_1", judge=OLD)])
    assert [change.shift for change in found.changes] == [Shift.UNCONFIRMED]
    assert "older judge" in found.doubt and "0 gained" in as_text(found)
    assert not diff([result("a_1", before, judge=OLD)], [result("a_1")]).doubt


def test_a_failure_after_it_is_a_loss_that_may_not_be_new(diff):
    found = diff([result("a_1", judge=OLD)], [result("a_1", "known")])
    assert found.of(Shift.LOST) and "may not be new" in as_text(found)


def test_that_of_a_control_is_counted_and_raises_no_doubt(diff):
    tests = [result("a_1"), result("a_1", variant="cpu-control-x", judge=OLD)]
    found = diff(tests, tests)
    assert not found.doubt and "1 of them controls under an older judge" in as_text(found)


def test_no_report_calls_it_fixed():
    results = stored(run("2.13.0", result("a_1", "fixed", judge=OLD)))
    grid = grid_of(results)
    assert grid.news() == []
    assert "a_1      ?" in terminal.page(grid)
    assert "**fixed**" not in markdown.page(grid, ()) and "older judge" in markdown.page(grid, ())
    assert '["cpu-compiled","skipped","An older judge passed it' in html.page(results, ())


def test_it_does_not_overrule_todays_judge_by_being_later():
    runs = run("2.13.0", result("a_1", "known")), run("2.13.0", result("a_1", judge=OLD), date="3")
    assert as_one(runs).results == runs[0].results


def test_matrix_can_measure_just_the_passes_of_the_judges_below_one():
    test = Program.at(Script(path="a.py"), "a.py")
    plan = measuring.Plan(tests=[test], judged_before=2)
    others = (
        None,
        result("a_1", judge=2),
        result("a_1", "known", judge=1),
        result("a_1", variant="cpu-eager", judge=1),
    )
    assert measuring._is_due(result("a_1", judge=1), test, plan)
    assert not any(measuring._is_due(other, test, plan) for other in others)
