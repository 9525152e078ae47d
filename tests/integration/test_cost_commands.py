"""`--cost` in the commands that compare builds, on stand-ins for torch that start at once."""

import json
import sys

import pytest

from support.changes import append, stand_in
from support.index import NIGHTLY
from support.suites import SOURCE

# A stand-in has no Dynamo, so the job writes down for it what its version would have done.
JOB = """
import time, torch
from relapse.model.costs.counts import Setback, Traced
from relapse.model.costs.samples import Compiling
from relapse.model.failure import Frame
from relapse.observe.session import Session

dearness = vars(torch).get("dearness", 3 if "0403" <= torch.__version__[-8:-4] <= "0430" else 1)
frames = [Frame("job.py", line, "step") for line in range(dearness)]
breaks = tuple(Setback("graph break", (frame,), frame, "planted") for frame in frames)
Session.inherited().write(Traced(process=1, owner="step", graphs=1, setbacks=breaks))
Session.inherited().write(Compiling("step", 1))
step = torch.compile(lambda x: time.sleep(0.005 * dearness) or x)
for _ in range(10):
    step(1)
"""


@pytest.fixture
def sides(tmp_path):
    """Makes two interpreters, of which the second costs three times as much."""
    (tmp_path / "job.py").write_text(JOB)
    for name, version, dearness in (("old", "2.12.0", 1), ("new", "2.13.0", 3)):
        stand_in(tmp_path / name, None)
        for file, line in (("version", f"__version__ = {version!r}"), ("__init__", "")):
            with (tmp_path / name / "torch" / f"{file}.py").open("a") as source:
                source.write(f"\n{line}\ndearness = {dearness}\n")
        python = tmp_path / f"{name}.sh"
        python.write_text(f'#!/bin/sh\nPYTHONPATH="{tmp_path / name}" exec "{sys.executable}" "$@"')
        python.chmod(0o755)
    return "./old.sh", "./new.sh"


@pytest.mark.long
def test_matrix_stores_a_time_and_diff_judges_it_only_if_the_builds_took_turns(relapse, sides):
    matrix = ("matrix", "job.py", "--cost=run-time", "-o", "results.json")
    done = relapse(*matrix, *(f"--python={side}" for side in sides), "--json")
    assert done.returncode == 0, done.stderr
    (stored,) = json.loads(done.stdout)["runs"][1]["results"][0]["costs"]
    assert stored["value"] == pytest.approx(0.015, rel=0.5) and stored["spread"] > 0

    upgrade = ("diff", "results.json:2.12.0", "results.json:2.13.0")
    assert relapse(*upgrade).returncode == 0
    done = relapse(*upgrade, "--cost=run-time")
    assert done.returncode == 1, done.stdout + done.stderr
    for words in ("run-time grew", "the compiler is not at fault", "2.13.0 --cost=run-time"):
        assert words in done.stdout
    assert relapse(*upgrade, "--cost=run-time=1s").returncode == 0
    assert relapse(*upgrade, "--cost=graph-breaks").returncode == 1
    assert relapse(*upgrade, "--cost=graph-breaks=2").returncode == 0
    done = relapse(*upgrade, "--cost=memory")
    assert (done.returncode, "`relapse matrix --cost memory" in done.stderr) == (125, True)

    done = relapse(*matrix, f"--python={sides[1]}", "--rerun")
    assert "run-time of job.py\n  2.12.0: " in done.stdout
    done = relapse(*upgrade, "--cost=run-time")
    assert (done.returncode, "not timed in turns" in done.stderr) == (125, True)


@pytest.mark.long
def test_verify_says_whether_a_change_brings_a_cost_down(relapse, sides, tmp_path):
    old, new = sides
    done = relapse("verify", "job.py", "--cost=graph-breaks", "--before", old, "--after", new)
    assert (done.returncode, "costs more" in done.stdout) == (1, True), done.stderr

    env = {"PYTHONPATH": f"{tmp_path / 'new'}:{SOURCE}", "RELAPSE_CACHE": str(tmp_path / "cache")}
    for dearness, code, words in ((1, 0, "makes `job.py` cost less"), (3, 1, "costs no less")):
        change = append("torch/__init__.py", f"dearness = {dearness}", tmp_path / "new")
        (tmp_path / "change.patch").write_text(change)
        done = relapse("verify", "job.py", "--cost=graph-breaks", "--patch=change.patch", env=env)
        assert (done.returncode, words in done.stdout) == (code, True), done.stdout + done.stderr


def test_bisect_finds_the_nightly_at_which_a_count_stepped(relapse, index, tmp_path):
    (tmp_path / "job.py").write_text(JOB)
    versions = [f"2.13.0.dev202604{day:02}+cpu" for day in (1, 2, 3, 4)]
    for version in versions:
        index.add_nightly(version, "import" if "0404" in version else None)
    done = relapse(
        *("bisect", "job.py", "--cost=graph-breaks", "--nightlies=20260401..", "--json"),
        f"--index={index.url}/{NIGHTLY}",
    )
    assert done.returncode == 0, done.stdout + done.stderr
    found = json.loads(done.stdout)
    (change,) = found["changes"]
    assert (change["before"], change["after"], change["kind"]) == (*versions[1:3], "broke")
    assert [build["costs"][0]["value"] for build in found["builds"]] == [1, 1, 3, None]
    assert f"grew in {versions[2]}" in found["markdown"]
    assert "--cost=graph-breaks=2" in found["commit_steps"][0]


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (["check", "--cost=run-time=20%"], "Give an amount"),
        (["check", "--cost=memory", "--emulate-gpu"], "Use a real one"),
        (["minimize", "-o", "out.py", "--cost=kernels"], "needs a limit"),
    ],
)
def test_a_limit_that_does_not_fit_the_command_is_refused(relapse, tmp_path, words, advice):
    (tmp_path / "job.py").write_text(JOB)
    done = relapse(words[0], "job.py", *words[1:])
    assert (done.returncode, advice in done.stderr) == (128, True)
