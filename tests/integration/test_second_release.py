"""What was written for commit 72e67fe, or stored by it, works unchanged and opens whole."""

import json
import shutil
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest

import relapse as package
from relapse import Mismatch
from relapse.builds.source import Source
from relapse.judge.options import Options
from relapse.model.machine import Machine
from relapse.model.outcome import Answer, Outcome, State
from relapse.model.program import Program
from relapse.model.ranges import disagreements
from relapse.storage import results as store
from relapse.storage.rejudging import judged_again
from relapse.workflows import conventions, suite
from relapse.workflows.bisect import answers
from relapse.workflows.bisect.bisection import bisect
from relapse.workflows.hunt import measuring
from relapse.workflows.hunt.record import Folder
from relapse.workflows.matrix import measuring as matrix
from relapse.workflows.shared import targets

STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture
def old(tmp_path):
    return Path(shutil.copytree(STORED / "second", tmp_path / "old"))


def test_its_private_suite_has_its_verdicts_by_its_patterns(old):
    assert [conventions.problems(case) for case in suite.load(old / "suite")] == [[], []]
    command = [sys.executable, "-m", "pytest", "-q", "-m", "compiled"]
    done = subprocess.run(command, cwd=old / "suite", capture_output=True, text=True)
    assert "1 passed, 4 deselected, 1 xfailed" in done.stdout, done.stdout


@pytest.mark.parametrize("name", ["whole.json", "suite/results/current.json"])
def test_its_results_open_whole_and_only_its_passes_are_due(old, name):
    results, cases = store.read(old / name), suite.load(old / "suite")
    assert store.dumps(results) == (old / "whole.json").read_text()
    (run,) = judged_again(results, cases).runs
    assert (run,) == results.runs
    programs = {v.id: Program.of(v) for case in cases for v in case.variants()}
    plan = matrix.Plan(tests=[])
    held = {
        (r.role, r.verdict.value): matrix._is_still_valid(r, programs[r.id], plan)
        for r in run.results
    }
    assert held == {
        ("compiled", "known"): True,
        ("compiled", "pass"): False,
        ("control", "pass"): False,
        ("eager", "pass"): True,
    }


def test_its_pass_leads_to_no_edit_of_a_range(old):
    (module,) = suite.modules(old / "suite")
    module.write_text(module.read_text().replace('fixed_in="2.9.0"', ""))
    cases = suite.load(old / "suite")
    results = judged_again(store.read(old / "whole.json"), cases)
    assert "fixed" in {result.verdict.value for result in results.runs[0].results}
    assert disagreements(cases, results) == []


@pytest.mark.parametrize(
    ("file", "signature"),
    [
        ("suite/results/current.json", Mismatch("total", count=3, largest=1, at=(0,), compiled=2)),
        ("second/whole.json", Mismatch("total, running", count=4, size=4, eager=1, compiled=3)),
    ],
)
def test_a_count_that_was_stored_in_prose_is_a_field(file, signature):
    (failure,) = (r.failure for r in store.read(STORED / file).runs[0].results if r.failure)
    assert signature.matches(failure)


def test_its_bisection_resumes_under_any_version_and_its_passes_are_run_again(old, monkeypatch):
    """It has 2.0.0 and 2.1.0 as absent. Today's judge finds the bug in 2.1.0."""
    ran = []

    def fit_for(programs, source, env):
        ran.append(source.version)
        outcome = kept.outcome if source.version == "2.1.0" else Outcome(State.PASSES, tries=1)
        pool = SimpleNamespace(machine=Machine(torch=source.version), judge=lambda *_: outcome)
        return nullcontext(pool)

    def stored(**how):
        return answers.AnswerStore(answers.Question(targets.resolve("8::test_present")), **how)

    monkeypatch.chdir(old / "suite")
    monkeypatch.setattr(answers.os, "environ", {"RELAPSE_CACHE": str(old), "RELAPSE_OFFLINE": "1"})
    monkeypatch.setattr(answers.platform, "node", lambda: "host")
    monkeypatch.setattr(answers.sys, "version", "3.11.7")
    monkeypatch.setattr(answers, "environment", lambda source, _: nullcontext(source))
    monkeypatch.setattr(answers.Pool, "fit_for", fit_for)
    sources = [Source(version=f"2.{n}.0") for n in range(3)]
    kept = stored().recall(sources[2])
    assert kept.outcome.failure.roles == ("running", "total")

    for version in ("0.2.0", "1.0.0"):
        monkeypatch.setattr(package, "__version__", version)
        (edge,) = bisect(sources, stored()).edges
        assert (edge.after.source.version, ran) == ("2.1.0", ["2.0.0", "2.1.0"])
    assert not any(map(stored(fresh=True).recall, sources))


def test_its_hunt_opens_whole_with_its_passes_marked(relapse, old):
    done = relapse("hunt", "--budget", 0, "-o", old / "hunt", "--json")
    found = json.loads(done.stdout)
    assert (done.returncode, found["programs"], found["waiting"]) == (1, 46, 5)
    assert found["tally"] == {"agreed under an older judge": 37, "not valid": 3, "not compared": 1}
    (finding,) = found["findings"]
    saved = json.loads(Path(finding["report"]).with_name("finding.json").read_text())
    assert saved["failure"].items() <= finding["failure"].items()
    assert (finding["script"], finding["releases"]) == (saved["script"], saved["releases"])
    assert "2.12.1 | passed under an older judge" in Path(finding["report"]).read_text()


def test_its_hunt_measures_again_only_the_release_that_passed(old, monkeypatch):
    def pool(*_, **__):
        return nullcontext(SimpleNamespace(each=lambda _, due: [(f, Answer.ABSENT) for f in due]))

    monkeypatch.setattr(measuring, "provide", nullcontext)
    monkeypatch.setattr(measuring, "Pool", pool)
    folder, said = Folder(old / "hunt"), []
    specs = [SimpleNamespace(build=name) for name in ("2.12.1", "2.16.0", "2.12.1")]
    measuring.measure(folder, specs, {}, Options(say=said.append), 1)
    (finding,) = folder.findings()
    assert (said, finding.unconfirmed) == (["measuring 1 findings on 2.12.1"], ())


def test_a_hunt_copies_an_edited_report_before_it_writes_it_again(relapse, old):
    (report,) = old.glob("hunt/findings/*/report.md")
    report.write_text("My own words.")
    for _ in range(2):
        relapse("hunt", "--budget", 0, "-o", old / "hunt")
    assert [copy.read_text() for copy in report.parent.glob("*.kept-*")] == ["My own words."]
