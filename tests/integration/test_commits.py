"""The commands that a bisection prints, run by a real shell and git over a stand-in torch."""

import os
import shlex
import subprocess
import sys

import pytest

from relapse.workflows.bisect.commit_step import commit_step
from support.changes import FAULTS, Clone, faults, shared_folder, stand_in
from support.index import SCRIPT
from support.suites import SOURCE

PIN = ".ci/docker/ci_commit_pins/triton.txt"


@pytest.fixture
def site(tmp_path_factory):
    return shared_folder(tmp_path_factory) / "site"


@pytest.fixture
def clone(tmp_path, site):
    """It was never built, and lacks the wheel's commit."""
    files = stand_in(site, None)
    del files["torch/version.py"]
    made = Clone(tmp_path / "pytorch")
    made.commit(files)
    return made


@pytest.fixture
def shell(tmp_path, clone, site):
    launcher = tmp_path / "relapse"
    launcher.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m relapse "$@"\n')
    launcher.chmod(0o755)
    env = {
        **os.environ,
        "PATH": f"{tmp_path}:{os.environ['PATH']}",
        "PYTHONPATH": f"{site}:{SOURCE}",
        "RELAPSE_CACHE": str(site.parent / "cache"),
    }
    return lambda commands: subprocess.run(
        ["sh", "-c", commands], cwd=clone.root, env=env, capture_output=True, text=True
    )


@pytest.fixture
def script(tmp_path):
    file = tmp_path / "it's a $bug.py"
    file.write_text(f"import sys\nassert sys.argv[1:] == ['a b', '*']\n{SCRIPT}")
    return str(file)


def history(clone, length, planted):
    changes = ({f"torch/n{n}.py": "", **planted.get(n, {})} for n in range(length))
    return [clone.commit(files, f"Commit {n}") for n, files in enumerate(changes)]


def steps(commits, script, **settings):
    return commit_step(commits[0], commits[-1], script, [], arguments=["a b", "*"], **settings)


@pytest.mark.long
def test_the_bad_commit_among_thirty_is_found_past_one_that_cannot_run(clone, shell, script):
    planted = {14: {FAULTS: "(\n"}, 15: {FAULTS: faults(None)}, 19: {FAULTS: faults()}}
    commits = history(clone, 30, planted)
    done = shell(steps(commits, script))
    assert f"{commits[19]} is the first bad commit" in done.stdout, done.stdout + done.stderr
    assert "untestable: torch does not import" in done.stdout
    assert (done.returncode, clone.git("branch", "--show-current")) == (0, "main\n")


@pytest.mark.long
def test_a_fix_is_found_too(clone, shell, script):
    commits = history(clone, 3, {0: {FAULTS: faults()}, 1: {FAULTS: faults(None)}})
    done = shell(steps(commits, script, find_fix=True))
    assert f"{commits[1]} is the first fixed commit" in done.stdout, done.stdout + done.stderr


def test_no_commit_is_blamed_where_the_ends_agree(clone, shell, script):
    planted = {0: {FAULTS: faults()}, 2: {"torch/csrc/a.cpp": ""}, 4: {PIN: ""}}
    done = shell(steps(history(clone, 6, planted), script))
    said, listed = done.stdout.split("compiled code or the Triton pin:\n")
    assert "the cause is outside Python" in said
    assert [line.partition(" ")[2] for line in listed.splitlines()] == ["Commit 4", "Commit 2"]
    assert (done.returncode, clone.git("branch", "--show-current")) == (125, "main\n")


def test_a_commit_runs_despite_compiled_code_and_says_so(clone, shell):
    clone.commit({FAULTS: faults(), "c10/a.cpp": "", "bug.py": SCRIPT})
    done = shell("relapse check bug.py --checkout .")
    assert done.returncode == 1, done.stdout + done.stderr
    assert "changes to compiled code were not tested: c10/a.cpp" in done.stdout


def test_python_that_needs_other_binaries_is_no_bad_commit(clone, shell):
    clone.commit({FAULTS: faults("module 'torch._C' has no attribute 'new'"), "bug.py": SCRIPT})
    done = shell("relapse check bug.py --checkout .")
    assert (done.returncode, "needs compiled code" in done.stdout) == (125, True), done.stdout
