"""A made-up suite whose one case is fixed, but for every dtype other than its own."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from relapse.judge.options import Options
from relapse.model.errors import RelapseError
from relapse.model.failure import Failure
from relapse.model.program import Program
from relapse.storage import ledger
from relapse.workflows import suite
from relapse.workflows.hunt import following, hunting, record, varying
from relapse.workflows.hunt import report as report
from relapse.workflows.hunt.causes import Cause, KnownCases
from relapse.workflows.hunt.sources import ProgramSource
from support.suites import Suite

HALF_FIXED = '''"""A made-up bug.

https://example.org/issues/1001
"""
import torch

def backend(graph, inputs):
    if inputs[-1].dtype != torch.float32:
        raise KeyError("the bug")
    return graph

def run(compile, device="cpu"):
    return compile(lambda x: x.flip(0).add_(1), backend=backend)(torch.ones(2, 2, device=device))
'''


def hunt_in(root, pool, rounds, **options):
    Suite(root).add("half", fields="broken=Releases(fixed_in='2.0.0')", source=HALF_FIXED)
    cases, folder = suite.load(root), record.Folder(root / "out")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(hunting, "_ROUND", 3)
        patch.setattr(following, "SECONDS_PER_LEAD", 0)
        patch.setitem(varying._RARITY, "dtype", 1000)
        # The other sources meet real bugs, which are none of this test's business.
        only = [ProgramSource.VARIATIONS]
        hunter = hunting.Hunt(cases, pool, Options(device="cpu"), folder, sources=only, **options)
        hunter.run(600, rounds)
    return folder, cases, hunter.progress


@pytest.fixture(scope="module")
def hunted(pool, tmp_path_factory):
    """A folder with one finding, the cases that it came from, and the hunt's progress."""
    return hunt_in(tmp_path_factory.mktemp("hunt"), pool, rounds=2)


def test_a_silent_hunt_follows_no_error_and_does_not_count_it_as_agreeing(pool, tmp_path):
    folder, _, progress = hunt_in(tmp_path, pool, rounds=1, silent=True)
    assert not folder.findings() and progress.tally["not compared"]


@pytest.mark.long
def test_many_failures_of_one_cause_make_one_report_whose_script_fails_alone(hunted):
    folder, _, progress = hunted
    (finding,) = folder.findings()
    assert progress.tally["new"] == 1 and progress.tally["known"] >= 1
    assert finding.cases == ("half_1001",) and "KeyError" in report.report(finding)
    script = folder.place_of(finding) / "repro.py"
    assert b"the bug" in subprocess.run([sys.executable, script], capture_output=True).stderr


def test_what_has_not_been_tried_is_chosen_most_and_what_led_to_a_bug_least():
    progress = record.Progress(machine=None)
    progress.tries["tried"] = progress.finds["new"] = progress.repeats["old"] = 1
    untried, tried, new, old = map(progress.weight, ("untried", "tried", "new", "old"))
    assert untried > tried > max(new, old)


@pytest.mark.parametrize(("number", "is_varied"), [("198131", True), ("166589", False)])
def test_a_case_that_catches_the_compilers_refusal_is_not_varied(number, is_varied):
    (case,) = suite.find(number)
    assert hunting._is_fit_to_vary(case) == is_varied


def test_a_hunt_resumes_where_it_was_and_only_on_its_own_build(hunted, pool, tmp_path):
    folder, cases, progress = hunted
    assert hunting.Hunt(cases, pool, Options(device="cpu"), folder).progress == progress
    other = record.Folder(tmp_path)
    elsewhere = replace(progress, machine=replace(progress.machine, torch="2.0.0"))
    record.write(other.progress_file(0, (1, 1)), elsewhere)
    with pytest.raises(RelapseError, match=r"holds a hunt on torch 2\.0\.0"):
        hunting.Hunt(cases, pool, Options(), other)


def test_shards_merge_by_copying(hunted, relapse, tmp_path):
    folder, _, progress = hunted
    shutil.copytree(folder.path, tmp_path / "all")
    record.write(record.Folder(tmp_path / "all").progress_file(0, (2, 2)), progress)
    done = relapse("hunt", "--budget=0", "-o", "all", "--json")
    found = json.loads(done.stdout)
    assert (done.returncode, found["programs"]) == (1, 2 * progress.tally.total())
    assert "Describe the bug" in (tmp_path / found["findings"][0]["report"]).read_text()


def test_a_second_hunt_on_a_folder_is_told_of_the_first_and_how_to_join_it(relapse, tmp_path):
    with ledger.sole_use_of(record.Folder(tmp_path / "all").progress_file(0, (1, 1))):
        done = relapse("hunt", "--budget=1", "-o", "all")
    assert done.returncode == 128 and not (tmp_path / "all" / "findings.md").exists()
    assert "Another hunt" in done.stderr and "another --seed" in done.stderr


def test_a_bug_that_a_broken_case_has_is_set_aside(hunted):
    broken = [Program.of(v) for v in hunted[1][0].variants() if v.role == "compiled"]
    known, cause = KnownCases(broken, survey=None), Cause("exception", "KeyError")
    assert known.case_of(Failure("exception", "KeyError", "the bug"), cause) == "half_1001"
    assert known.case_of(Failure("exception", "KeyError", "another"), cause) == ""


def test_a_finding_is_set_aside_once_triage_blames_a_broken_case_s_operator(
    hunted, pool, tmp_path, monkeypatch
):
    (finding,) = hunted[0].findings()
    lead = record.Lead(
        cause=finding.cause,
        failure=finding.failure,
        plain=finding.script,
        origin="",
        cases=(),
        arms=(),
    )
    monkeypatch.setattr(following, "SECONDS_PER_LEAD", 0)
    monkeypatch.setattr(following, "_blamed", lambda f, *_: replace(f, culprit="aten.any.dims"))
    monkeypatch.setattr(
        KnownCases, "case_of", lambda *a: "any_1002" * (a[-1].operators == ("any",))
    )
    folder = record.Folder(tmp_path)
    follower = following.Follower([], [], pool, Options(device="cpu"), folder)
    assert follower.follow(lead) == ("known", "any_1002")
    assert not list(tmp_path.glob("findings/*"))


@pytest.mark.parametrize(
    ("operators", "circumstances", "explained"),
    [
        (("flip", "sum"), ("mutation",), True),
        (("flip", "sin", "sum"), ("backward", "mutation"), True),
        (("cos", "flip", "sin", "sum"), ("mutation",), False),
        (("flip", "sum"), (), False),
        (("flip",), ("mutation",), False),
    ],
)
def test_a_wrong_result_explains_another_whose_program_does_little_more(
    operators, circumstances, explained
):
    known = Cause("mismatch", "value", "", "inductor", ("flip", "sum"), ("mutation",))
    other = replace(known, operators=operators, circumstances=circumstances)
    assert known.explains(other) is explained
    assert not known.explains(replace(other, layer="dynamo"))
