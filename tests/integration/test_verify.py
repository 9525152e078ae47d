"""The command from end to end, on a stand-in torch. test_verify_torch.py has the real one."""

import json
import os
import signal
import subprocess
import sys

import pytest

from support.changes import FAULTS, diff, faults, fingerprint, shared_folder, stand_in
from support.github import GitHub
from support.index import SCRIPT
from support.suites import SOURCE, wait_for

FIX = diff(FAULTS, faults(), faults(None))
PULL = "/api/repos/pytorch/pytorch/pulls/7"


@pytest.fixture
def site(tmp_path, tmp_path_factory):
    folder = shared_folder(tmp_path_factory) / "site"
    stand_in(folder)
    (tmp_path / "bug.py").write_text(SCRIPT)
    return folder


@pytest.fixture
def env(site):
    return {"PYTHONPATH": f"{site}:{SOURCE}", "RELAPSE_CACHE": str(site.parent / "cache")}


@pytest.fixture
def verify(relapse, tmp_path, env):
    def run(*arguments, patch=None, attempts=("--attempts=1",), **more):
        if patch:
            (tmp_path / "a fix.patch").write_text(patch)
            arguments = ("--patch", "a fix.patch", *arguments)
        return relapse("verify", "bug.py", *attempts, *arguments, env=env | more)

    return run


@pytest.fixture
def github():
    with GitHub() as server:
        yield server


@pytest.mark.parametrize(
    ("new", "flags", "status", "reason"),
    [
        (faults() + "# nothing\n", (), 1, "`bug.py` still fails"),
        (faults("another"), (), 1, "fails differently: `call 1 of"),
        (faults("another"), ("--match=the bug",), 1, "fails differently"),
        (faults(None, wrong=True), ("--match=the bug",), 1, "fails differently: `value mismatch"),
        (faults(None) + "(\n", (), 1, "imported before and broke"),
        ("from torch._C import new\n", (), 125, "No module named 'torch._C'"),
        (faults(off=True), (), 125, "compiled nothing"),
        (faults(off=True), ("--match=the bug",), 125, "Dynamo makes no graphs"),
    ],
)
def test_a_change_that_is_no_fix_is_not_verified(verify, new, flags, status, reason):
    done = verify(*flags, patch=diff(FAULTS, faults(), new))
    assert (done.returncode, reason in done.stdout) == (status, True), done.stdout + done.stderr


def test_a_script_gets_its_arguments_and_must_fail_before(verify, tmp_path):
    (tmp_path / "bug.py").write_text("import sys\n" + SCRIPT.replace("(1)", "(int(sys.argv[1]))"))
    done = verify("--", "2", patch=FIX)
    assert (done.returncode, "did not fail before" in done.stdout) == (1, True), done.stderr


def test_a_revert_is_verified(verify):
    done = verify("--reverse", patch=diff(FAULTS, faults(None), faults()))
    assert (done.returncode, "the revert of `a fix.patch`" in done.stdout) == (0, True), done.stderr


@pytest.mark.long
def test_a_flaky_script_is_measured_and_then_tried_often_enough(verify, site, lasting):
    stand_in(site, rate=0.75)
    (draws := lasting / "draws").write_text("0")
    done = verify("--json", patch=FIX, attempts=(), STAND_IN_DRAWS=str(draws))
    (test,) = json.loads(done.stdout)["tests"]
    assert (done.returncode, test["before"]["tries"], draws.read_text()) == (0, 2, "20")
    assert test["after"]["tries"] > 5
    assert test["confidence"] >= 0.999


def test_two_interpreters_are_compared(relapse, tmp_path, site):
    for name, error in (("site", "the bug"), ("fixed", None)):
        stand_in(tmp_path / name, error)
        python = tmp_path / f"{name}.sh"
        python.write_text(
            f'#!/bin/sh\nPYTHONPATH="{tmp_path / name}" exec "{sys.executable}" "$@"\n'
        )
        python.chmod(0o755)
    done = relapse("verify", "bug.py", "--attempts=1", "--before=./site.sh", "--after=./fixed.sh")
    assert (done.returncode, "- After: `torch 2.13.0" in done.stdout) == (0, True), done.stderr


def test_a_kill_leaves_the_install_alone_and_the_next_run_unharmed(
    verify, site, tmp_path, env, lasting
):
    hang = f"{faults(None)}open({str(lasting / 'begun')!r}, 'w')\nimport time\ntime.sleep(600)\n"
    (tmp_path / "hang.patch").write_text(diff(FAULTS, faults(), hang))
    untouched = fingerprint(site)
    command = [sys.executable, "-m", "relapse", "verify", "bug.py", "--attempts=1"]
    writing = {**os.environ, **env, "PYTHONDONTWRITEBYTECODE": ""}
    with subprocess.Popen([*command, "--patch=hang.patch"], cwd=tmp_path, env=writing) as run:
        try:
            wait_for(lambda: (lasting / "begun").exists() or run.poll() is not None)
        finally:
            run.send_signal(signal.SIGKILL)
    assert (run.returncode, fingerprint(site)) == (-signal.SIGKILL, untouched)
    assert verify(patch=FIX).returncode == 0


def test_a_pull_request_comes_with_its_stack(verify, github):
    below = faults() + "# below\n"
    github.add(5, diff("docs/a.md", "1\n", "2\n"))
    github.add(6, diff(FAULTS, faults(), below))
    head = github.add(7, diff(FAULTS, below, faults(None) + "# below\n"), stack=(5, 6, 7, 8))
    done = verify("--pr=7", **github.env | {"GITHUB_TOKEN": "made-up"})
    assert done.returncode == 0, done.stderr
    assert f"/pytorch/pytorch/pull/7) at `{head}`" in done.stdout
    assert "on both sides: [PR 5]" in done.stdout
    assert "[PR 6]" in done.stdout
    assert set(github.tokens.values()) == {"Bearer made-up"}


def test_a_lower_pull_request_that_landed_with_compiled_code_alone_is_no_obstacle(verify, github):
    github.add(6, diff("torch/csrc/a.cpp", "1\n", "2\n"), landed="a" * 40)
    github.add(7, FIX, stack=(6, 7))
    done = verify("--pr=7", **github.env)
    assert done.returncode == 0, done.stderr
    assert "Landed, and taken to be in this build: [PR 6]" in done.stdout


def test_a_pull_request_that_does_not_apply_names_a_nightly(verify, github):
    github.add(7, diff(FAULTS, "other\n", "lines\n"))
    github.main = ["e" * 40, "f" * 40, "0" * 40]
    github.nightlies = [("2026-05-01", "e" * 40), ("2026-05-02", "e" * 40)]
    github.nightlies += [("2026-05-03", "0" * 40), ("2026-05-04", "0" * 40)]
    done = verify("--pr=7", "--json", **github.env)
    document = json.loads(done.stdout)
    assert (done.returncode, document["verdict"]) == (125, "cannot tell")
    assert "--build nightly:2026-05-03" in document["reasons"][0]


@pytest.mark.parametrize(
    ("path", "answer", "status", "message"),
    [
        (PULL, (404, {}, ""), 128, "has no pull request 7"),
        (
            PULL,
            (403, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "3600"}, ""),
            125,
            "rate limit is used up. Try again after 01:00 UTC, or set GITHUB_TOKEN",
        ),
        (PULL, (429, {"retry-after": "60"}, ""), 125, "rate limit is used up. Try again in 60"),
    ],
)
def test_githubs_refusals_are_explained(verify, github, path, answer, status, message):
    github.add(7, FIX)
    github.answers[path] = answer
    done = verify("--pr=7", **github.env)
    assert (done.returncode, message in done.stderr, done.stdout) == (status, True, ""), done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--patch=p", "Name a case or a script"),
        ("bug.py", "Give --patch, --pr or --checkout"),
        ("bug.py --before=python", "go together"),
        ("bug.py --before=python --after=python --patch=p", "Leave out"),
        ("bug.py --patch=p --base=main", "--base goes with --checkout"),
        ("bug.py --patch=p", "Cannot read p"),
    ],
)
def test_wrong_usage_exits_128(relapse, site, arguments, message):
    done = relapse("verify", *arguments.split())
    assert (done.returncode, message in done.stderr) == (128, True), done.stderr
