"""A damaged input is read or refused by name. It never ends in a traceback."""

import json
from dataclasses import replace

import pytest

from relapse.builds.cache import CachedBuild
from relapse.model.errors import CannotTell, RelapseError
from relapse.model.machine import Gpu
from relapse.storage import merging
from relapse.storage import results as store
from relapse.workflows.add import sources
from relapse.workflows.diff.comparing import compare
from relapse.workflows.matrix import markdown, terminal
from relapse.workflows.matrix.grid import grid_of
from relapse.workflows.report import html
from relapse.workflows.verify.change import fit, gather
from support.changes import diff
from support.damage import damaged_bytes, damaged_json
from support.properties import given, settings
from support.stored import WRONG, result, run, stored

RESULTS = store.dumps(
    stored(
        run(
            "2.13.0.dev20260401+cu130",
            result("a_1", "known", replace(WRONG, item=("result",), index=(0,)), seconds=1.5),
            result("b_2", tries=3, sources={"a.py": "0"}),
            gpu=Gpu("H100", "9.0", 132, 80.0),
            env={"A": "1"},
            shard=(1, 1),
        )
    )
)
DIFF = diff("torch/a.py", "1\n2\n3\n", "1\n4\n3\n") + diff("torch/new.py", None, "1\n")


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("damaged") / "thé input.json"


def read_or_refused(file, content, use):
    file.write_bytes(content)
    try:
        use()
    except CannotTell:
        pass
    except RelapseError as error:
        assert file.name in str(error)


@pytest.mark.parametrize(
    ("old", "new", "field"),
    [
        ('"verdict": "pass"', '"verdict": null', "runs[0].results[1].verdict"),
        ('"title": "A made-up bug."', '"title": null', "subjects[0].title"),
        ('"torch": "2.13.0.dev20260401+cu130"', '"torch": null', "runs[0].machine.torch"),
        ('"torch": "2.13.0.dev20260401+cu130"', '"torch": "new"', "runs[0].machine.torch"),
        ('"complete": true', '"complete": "false"', "runs[0].complete"),
        ('"item": ["result"]', '"item": "result"', "runs[0].results[0].failure.item"),
        ('"shard": [1, 1]', '"shard": [2, 1]', "runs[0].shard"),
        ('"id": "made_up/a_1', '"id": "../a_1', "subjects[0].id"),
        ('"date": "2026-01-01", ', "", "runs[0].date"),
        ('"date": "2026-01-01"', '"date": "31/01/2026"', "runs[0].date"),
        ('"schema": 1', '"schema": null', "schema"),
    ],
)
def test_a_wrong_value_in_results_is_named_with_its_file_and_field(file, old, new, field):
    assert old in RESULTS
    file.write_text(RESULTS.replace(old, new, 1))
    with pytest.raises(RelapseError) as caught:
        store.read(file)
    assert caught.value.exit_code == 128
    assert str(file) in str(caught.value) and f"{field} " in str(caught.value)


@settings(max_examples=250)
@given(content=damaged_json(RESULTS))
def test_damaged_results_are_shown_or_refused(file, content):
    def use():
        parts = [store.read(file)]
        grid, gaps = grid_of(merging.merged(parts)), merging.gaps(parts)
        for page in (terminal.page, markdown.page):
            page(grid, gaps).encode()
        html.page(merging.merged(parts), gaps)
        compare(str(file), str(file))
        store.dumps(parts[0])

    read_or_refused(file, content, use)


@settings(max_examples=50)
@given(content=damaged_bytes(DIFF.encode()))
def test_a_damaged_diff_is_applied_or_refused(file, content):
    wheel = {"torch/a.py": b"1\n2\n3\n"}.get
    read_or_refused(
        file, content, lambda: fit(gather((), None, None, [file], reverse=False), wheel)
    )


@pytest.mark.parametrize("mark", ['{"with": null}', "[]", '{"with": [1]}', "{", "[" * 5000])
def test_a_build_with_a_damaged_mark_can_still_be_listed(tmp_path, mark):
    (tmp_path / "relapse-build.json").write_text(mark)
    assert CachedBuild(tmp_path).packages == []


def test_a_damaged_file_in_a_folder_of_results_does_not_cost_the_new_ones(tmp_path):
    (tmp_path / "all.d/made_up").mkdir(parents=True)
    (tmp_path / "all.d/made_up/a_1.json").write_text("<<<<<<< HEAD")
    store.write(tmp_path / "all.json", new := stored(run("2.13.0", result("a_1"))))
    assert store.read(tmp_path / "all.json") == new


ISSUE = {
    "number": 7,
    "title": "A bug",
    "body": "```\nimport torch\n```",
    "comments": [{"body": ""}],
}


@settings(max_examples=200)
@given(content=damaged_json(json.dumps(ISSUE)))
def test_a_damaged_issue_is_read_or_refused(file, content):
    read_or_refused(file, content, lambda: sources.read(file))


@pytest.mark.parametrize("field", ["number", "comments"])
def test_a_wrong_value_in_an_issue_is_named(file, field):
    file.write_text(json.dumps({**ISSUE, field: "7"}))
    with pytest.raises(RelapseError, match=f"`{field}`"):
        sources.read(file)
