"""Results keep their counts, and `diff` lists those that changed."""

import json

import pytest

from relapse.model.costs.counts import Counts
from relapse.storage import results as store
from relapse.storage.transitions import changed_counts
from relapse.workflows.diff.comparing import compare
from relapse.workflows.diff.report import as_markdown, as_text
from support.stored import WRONG, result, run, stored

WHOLE, BROKEN_UP = Counts(graphs=1), Counts(graphs=9, graph_breaks=8)


def test_diff_lists_the_counts_that_changed_and_still_exits_0(relapse, tmp_path):
    before = run("2.12.0", result("a", counts=WHOLE), result("b", counts=WHOLE))
    after = run("2.13.0", result("a", counts=BROKEN_UP), result("b", counts=WHOLE))
    file = tmp_path / "both.json"
    store.write(file, stored(before, after))
    sides = f"{file}:2.12.0", f"{file}:2.13.0"
    for report in (as_text(compare(*sides)), as_markdown(compare(*sides))):
        assert report.count("graphs 1 to 9, graph breaks 0 to 8") == 1
        assert "The counts of 1 test changed." in report
    done = relapse("diff", *sides, "--json")
    (listed,) = json.loads(done.stdout)["counts"]
    assert listed["changes"][1] == {"name": "graph breaks", "before": 0, "after": 8}
    assert done.returncode == 0


@pytest.mark.parametrize(
    "before",
    [
        result("a"),
        result("a", counts=WHOLE, digest="of another program"),
        result("a", "known", counts=WHOLE),
    ],
    ids=["never counted", "edited since", "cut short by a crash"],
)
def test_counts_that_are_not_of_the_same_work_are_not_compared(before):
    assert changed_counts(before, result("a", counts=BROKEN_UP)) == []


def test_a_wrong_result_cuts_nothing_short():
    before, after = result("a", "known", WRONG, counts=WHOLE), result("a", counts=Counts(2))
    assert list(map(str, changed_counts(before, after))) == ["graphs 1 to 2"]


def test_a_count_of_nothing_is_stored_apart_from_no_count(tmp_path):
    results = stored(run("2.13.0", result("a", counts=Counts()), result("b")))
    store.write(tmp_path / "results.json", results)
    assert store.read(tmp_path / "results.json") == results
