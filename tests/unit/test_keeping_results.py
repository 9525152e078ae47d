"""Writing results removes nothing that it did not write."""

import os
import threading
from dataclasses import replace

import pytest

from relapse.model.errors import RelapseError
from relapse.model.machine import Machine
from relapse.storage import results as store
from relapse.workflows import suite
from relapse.workflows.catalogue import command as catalogue
from relapse.workflows.hunt.causes import Cause
from relapse.workflows.hunt.record import Finding, Folder
from relapse.workflows.matrix import command as matrix
from relapse.workflows.report import command as report
from support.stored import CRASH, result, run, stored
from support.suites import Suite

TWO = stored(run("2.13.0", result("a_1"), result("b_2", "known")))


def verdicts(path):
    return {
        (run.machine.torch, r.subject.split("/")[1][:3], r.verdict.value)
        for run in store.read(path).runs
        for r in run.results
    }


@pytest.fixture(params=["file", "folder"])
def path(request, tmp_path):
    if request.param == "folder":
        (tmp_path / "runs.d").mkdir()
    store.write(tmp_path / "runs.json", TWO)
    return tmp_path / "runs.json"


def test_a_report_leaves_the_other_files_of_a_folder_and_copies_one_that_is_in_its_way(tmp_path):
    store.write(tmp_path / "in.json", TWO)
    (tmp_path / "runs.d/made_up").mkdir(parents=True)
    theirs = {"config.json": '{"lr": 1}', "made_up/list.json": "[]", "made_up/a_1.json": "mine"}
    for name, text in theirs.items():
        (tmp_path / "runs.d" / name).write_text(text)
    report.command([tmp_path / "in.json"], output=tmp_path / "runs.json")
    theirs["made_up/a_1.json.kept-1"] = theirs.pop("made_up/a_1.json")
    assert {name: (tmp_path / "runs.d" / name).read_text() for name in theirs} == theirs
    assert store.read(tmp_path / "runs.json") == TWO


@pytest.mark.parametrize("fields", [{}, {"complete": False}, {"shard": (1, 2)}])
def test_a_partial_run_replaces_only_what_it_ran(path, fields):
    store.add(path, stored(run("2.13.0", result("a_1", "regressed"), **fields)))
    assert verdicts(path) == {("2.13.0", "a_1", "regressed"), ("2.13.0", "b_2", "known")}


@pytest.mark.parametrize(
    "later",
    [
        run("2.14.0", result("a_1")),
        run("2.14.0", result("a_1"), result("b_2"), complete=False),
        run("2.14.0", result("a_1"), result("b_2", "skipped")),
        run("2.14.0"),
    ],
)
def test_a_partial_run_on_another_build_costs_no_result(path, later):
    before = verdicts(path)
    store.add(path, stored(later))
    assert before <= verdicts(path)
    assert len(verdicts(path)) == 2 + len(later.results)


def test_a_file_of_one_run_is_replaced_by_a_whole_run_of_its_tests(tmp_path):
    store.write(path := tmp_path / "tonight.json", TWO)
    store.add(path, later := stored(run("2.14.0", result("a_1"), result("b_2"))))
    assert store.read(path) == later


def test_a_run_of_one_test_under_pytest_keeps_the_stored_results(path):
    ours = Suite(path.parent)
    ours.add("ours")
    process = ours.start("-m", "eager", f"--relapse-json={path}")
    output, _ = process.communicate()
    assert process.returncode == 0, output
    assert len(store.read(path).subjects) == 3


def test_a_full_disk_loses_nothing(path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(type(path), "write_bytes", full)
    with pytest.raises(RelapseError, match="Free some space"):
        store.write(path, stored(run("2.13.0", result("c_3"))))
    assert store.read(path) == TWO


def test_the_limit_holds_for_a_pipe(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "MAX_BYTES", 100)
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=[store.dumps(TWO)]).start()
    with pytest.raises(RelapseError, match="over the limit"):
        store.read(pipe)


def test_a_page_is_never_written_over_results(path):
    other = path.with_name("other.json")
    store.write(other, TWO)
    with pytest.raises(RelapseError, match="would replace the results"):
        report.command([path], report.ReportFormat.HTML, other)
    assert store.read(other) == TWO


def test_the_catalogue_does_not_replace_a_page_of_the_users(tmp_path, monkeypatch):
    Suite(tmp_path).add("ours")
    store.write(tmp_path / store.CURRENT, TWO)
    (tmp_path / "docs").mkdir()
    (page := tmp_path / "docs/catalogue.md").write_text("# Our products")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(RelapseError, match="left as it is"):
        catalogue.command()
    assert page.read_text() == "# Our products"


@pytest.mark.parametrize("inside", [True, False])
def test_matrix_drops_a_missing_case_only_from_its_own_suites_results(path, monkeypatch, inside):
    root = path.parent if inside else path.parent / "another"
    Suite(root).add("ours")
    monkeypatch.chdir(root)
    store.add(path, stored(run("2.13.0", result("ours_1001"))))
    matrix._resumed(path, suite.load(root))
    assert len(store.read(path).subjects) == (1 if inside else 3)


def test_a_hunt_keeps_what_its_reader_wrote_in_a_findings_folder(tmp_path):
    finding = Finding(
        cause=Cause("exception", "KeyError"),
        failure=CRASH,
        script="x = 1",
        origin="",
        cases=(),
        machine=Machine(torch="2.13.0"),
    )
    folder = Folder(tmp_path)
    folder.add(finding)
    place = folder.place_of(finding)
    (place / "repro.py").write_text("edited")
    (place / "notes.txt").write_text("mine")
    folder.add(replace(finding, layer="dynamo"))
    assert (place / "repro.py").read_text() == "edited"
    folder.add(replace(finding, script="x = 2"))
    folder.remove(finding)
    assert sorted(file.read_text() for file in place.iterdir()) == ["edited", "mine"]
