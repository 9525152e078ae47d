import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest

from relapse.builds.provider import BuildSpec
from relapse.model.errors import RelapseError
from relapse.model.machine import Machine
from relapse.model.program import Subject
from relapse.model.results import Results
from relapse.storage import ledger
from relapse.storage import results as store
from relapse.workflows.matrix import measuring
from relapse.workflows.run.testing import run_test
from relapse.workflows.shared import targets
from support.changes import stand_in
from support.index import SCRIPT
from support.programs import script
from support.stored import result, run, stored
from support.suites import BUG, SOURCE, Suite


def test_matrix_resumes_a_pytest_run_and_reruns_only_what_changed(relapse, tmp_path):
    suite = Suite(tmp_path)
    for name in ("kept", "edited", "removed"):
        suite.add(name, BUG)
    (first,) = suite.run().runs
    file = tmp_path / "results.json"
    elsewhere = replace(first, machine=replace(first.machine, torch="2.8.0"))
    store.write(file, replace(store.read(file), runs=(elsewhere, first)))

    def edit(pattern, old, new):
        (path,) = tmp_path.glob(pattern)
        path.write_text(path.read_text().replace(old, new))

    edit("tests/*/*/test_kept_*.py", "Releases()", 'Releases(fixed_in="2.8.0")')
    edit("repros/*/edited_*.py", BUG, "pass")
    next(tmp_path.glob("tests/*/*/test_removed_*.py")).unlink()
    done = relapse("matrix", "-o", file, "-j", 2)

    assert done.returncode == 1, done.stderr
    assert "2 to run, 2 stored" in done.stderr
    verdicts = [
        [
            (r.subject.split("/")[1].split("_")[0], r.verdict.value)
            for r in own.results
            if r.role == "compiled"
        ]
        for own in store.read(file).runs
    ]
    assert verdicts == [
        [("edited", "known"), ("kept", "regressed")],
        [("edited", "fixed"), ("kept", "regressed")],
    ]
    assert f'test_it:\n    broken=Releases(fixed_in="{first.machine.version}")' in done.stdout
    assert "test_it:\n    broken=Releases()" in done.stdout


@pytest.mark.long
def test_a_script_is_measured_once_and_a_build_that_does_not_import_is_stepped_over(tmp_path):
    fine = tmp_path / "fine.py"
    fine.write_text(
        "import torch\ntorch.compile(lambda x: x + 1, backend='eager')(torch.ones(2))\n"
    )
    broken = tmp_path / "python"
    broken.write_text("#!/bin/sh\necho 'No module named torch'\n")
    broken.chmod(0o755)
    book, said = ledger.Ledger(None, Results()), []
    specs = [BuildSpec(python=str(broken)), BuildSpec(), BuildSpec()]

    (trouble,) = measuring.measure(
        measuring.Plan(tests=targets.resolve(str(fine)).programs), specs, book, said.append
    )

    assert "No module named torch" in trouble
    assert [r.verdict.value for own in book.results.runs for r in own.results] == ["pass"]
    assert said[-1].endswith("0 to run, 1 stored")


def test_a_scripts_result_goes_when_a_module_that_it_imported_changes(pool, tmp_path):
    (tmp_path / "lib").mkdir()
    helper = tmp_path / "lib" / "helper.py"
    helper.write_text("step = 1")
    program = script(
        tmp_path,
        f"""
        import importlib, sys, torch
        sys.path.append({str(helper.parent)!r})
        step = importlib.import_module("helper").step
        torch.compile(lambda x: x + step, backend="eager")(torch.ones(2))
        """,
    )
    plan = measuring.Plan(tests=[program])
    stored, _ = run_test(program, pool, plan.options)
    assert measuring._is_still_valid(stored, program, plan)
    helper.write_text("step = 2")
    assert not measuring._is_still_valid(stored, program, plan)


def test_an_interrupted_run_is_saved_and_marked(tmp_path):
    file, tests = tmp_path / "results.json", [result("a_1"), result("b_2")]
    book = ledger.Ledger(file, Results())
    with pytest.raises(KeyboardInterrupt), book.run_on(Machine(torch="2.13.0"), {}):
        for test in tests:
            book.add(Subject(id=test.subject, title="A bug."), test)
        raise KeyboardInterrupt
    (saved,) = store.read(file).runs
    assert (list(saved.results), saved.complete) == (tests, False)


@pytest.mark.parametrize("split", [False, True])
def test_a_result_is_stored_before_it_can_be_shown(tmp_path, split):
    file, tests = tmp_path / "results.json", [result("a_1"), result("b_2"), result("c_3")]
    if split:
        (tmp_path / "results.d").mkdir()
    book = ledger.Ledger(file, Results())
    with book.run_on(Machine(torch="2.13.0"), {}):
        for count, test in enumerate(tests, 1):
            book.add(Subject(id=test.subject, title="A bug.", area="made_up"), test)
            assert list(store.read(file).runs[0].results) == tests[:count]


def test_a_stream_gets_one_document_and_is_not_resumed_from(tmp_path):
    stand_in(tmp_path / "site", None)
    (tmp_path / "fine.py").write_text(SCRIPT)
    (tmp_path / "stdout").symlink_to("/proc/self/fd/1")  # as /dev/stdout is
    (log := tmp_path / "log").write_text("an earlier line\n")
    command = [sys.executable, "-m", "relapse", "matrix", "fine.py", "-o", "stdout"]
    env = {**os.environ, "PYTHONPATH": f"{tmp_path / 'site'}:{SOURCE}"}
    with log.open("a") as appended:
        subprocess.run(command, cwd=tmp_path, env=env, stdout=appended, check=True)
    earlier, _, document = log.read_text().partition("\n")
    assert earlier == "an earlier line"
    assert [r["verdict"] for r in json.loads(document)["runs"][0]["results"]] == ["pass"]


def test_the_results_of_another_suite_are_refused_and_kept(relapse, tmp_path):
    Suite(tmp_path).add("ours")
    store.write(tmp_path / "theirs.json", stored(run("2.13.0", result("theirs_1"))))
    done = relapse("matrix", "-o", "theirs.json")
    assert done.returncode == 128 and "not in this suite" in done.stderr
    assert store.read(tmp_path / "theirs.json").runs


def test_two_commands_cannot_write_one_file(tmp_path):
    file = tmp_path / "results.json"
    refused = pytest.raises(RelapseError, match="Another relapse command")
    with ledger.sole_use_of(file), refused, ledger.sole_use_of(file):
        pass
