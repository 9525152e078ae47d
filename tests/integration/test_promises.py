"""What was written for the first release, or stored by it, works unchanged."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from relapse.storage import results as store
from relapse.workflows import conventions, suite

STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture
def private(tmp_path):
    return Path(shutil.copytree(STORED / "suite", tmp_path / "suite"))


def test_its_private_suite_loads_keeps_the_conventions_and_has_its_verdicts(private):
    (case,) = suite.load(private)
    assert conventions.problems(case) == []
    assert [variant.name for variant in case.variants()][-1] == "cpu-control-exact"
    command = [sys.executable, "-m", "pytest", "-q"]
    done = subprocess.run(command, cwd=private, capture_output=True, text=True)
    assert "2 passed, 1 xfailed" in done.stdout, done.stdout


def test_its_results_open_whole(private):
    file = private / store.CURRENT
    before, after = json.loads(file.read_text()), json.loads(store.dumps(store.read(file)))
    assert (after["schema"], after["subjects"]) == (1, before["subjects"])
    (old,), (new,) = before["runs"], after["runs"]
    assert old.pop("machine").items() <= new["machine"].items()
    results = zip(old.pop("results"), new["results"], strict=True)
    assert all(one.items() <= other.items() for one, other in results)
    assert old.items() <= new.items()


def test_its_results_are_still_current_for_the_catalogue_until_the_repro_changes(relapse, private):
    assert relapse("catalogue", cwd=private).returncode == 0
    (repro,) = private.glob("repros/*/*.py")
    repro.write_text(repro.read_text().replace("ones(3)", "ones(4)"))
    assert "has changed since it ran" in relapse("catalogue", cwd=private).stderr


def test_the_suites_own_results_are_named_as_they_were(relapse):
    sides = (f"results/current.json:{version}" for version in ("2.12.1", "2.16.0"))
    done = relapse("diff", *sides, "--json", cwd=suite.bundled_root())
    found = json.loads(done.stdout)
    assert (done.returncode, found["schema"]) == (1, 1)
    assert any("197893" in change["test"] for change in found["lost"])
