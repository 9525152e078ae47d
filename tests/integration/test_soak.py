"""Faults at random, and machines in poor shape. SOAK_TESTS=500 runs the soak at full length."""

import os
import re
import resource
import signal
import socket
import subprocess
import sys

import execnet.script.socketserver
import pytest

from support import soak
from support.suites import BUG, SOURCE, Suite

KERNEL = """
import torch
def run(compile):
    return compile(lambda x: x.sin() + 1)(torch.zeros(4))
"""
# Inductor then neither probes the compiler nor builds its header, which would take half a minute.
NO_SET_UP = (
    "--env=TORCHINDUCTOR_VEC_ISA_OK=0",
    "--env=TORCHINDUCTOR_CPP_CACHE_PRECOMPILE_HEADERS=0",
)


@pytest.mark.long
def test_a_soak_has_no_wrong_verdict_lost_result_or_orphan(tmp_path):
    suite = Suite(tmp_path)
    expected = soak.fill(suite, int(os.environ.get("SOAK_TESTS", "40")), seed=0)
    outcome = suite.run("-n2")
    assert len(outcome.results) == len(expected)
    assert {result.id: result.verdict.value for result in outcome.results} == expected
    assert suite.leftovers() == []


def test_a_missing_compiler_is_neither_a_bug_nor_a_fix(tmp_path):
    suite = Suite(tmp_path)
    suite.add("kernel", fields='fails=Raises("InductorError")', source=KERNEL)
    suite.add("no_kernel", BUG)
    outcome = suite.run("-m", "compiled", env={"CXX": "no-such-compiler"})
    assert (outcome.verdict("kernel"), outcome.verdict("no_kernel")) == ("invalid", "known")
    assert "No working C++ compiler" in outcome.result("kernel").reason


@pytest.mark.long
def test_a_space_in_the_path_of_torch_is_never_a_bug(tmp_path, relapse):
    (tmp_path / "my env").symlink_to(sys.prefix)
    (tmp_path / "fine.py").write_text(KERNEL + "run(torch.compile)")
    python = tmp_path / "my env" / os.path.relpath(sys.executable, sys.prefix)
    ran = relapse("check", "fine.py", "--python", python, *NO_SET_UP)
    quoted = ran.returncode == 0  # as later releases do
    assert quoted or (ran.returncode == 125 and "has a space" in ran.stdout), ran.stdout


def test_a_temporary_folder_that_inductor_cannot_name_is_refused(tmp_path, relapse):
    (tmp_path / "my tmp").mkdir()
    ran = relapse("check", "181512", env={"TMPDIR": str(tmp_path / "my tmp")})
    assert ran.returncode == 128
    assert "Set TMPDIR to a folder with no space" in ran.stderr


@pytest.mark.long
def test_a_disk_that_fills_is_neither_a_bug_nor_a_fix(tmp_path):
    def room_for_little():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (16_000, 16_000))

    suite = Suite(tmp_path)
    suite.add("kernel", fields='fails=Raises("InductorError")', source=KERNEL)
    suite.add("large_record", "return torch.zeros(10**5)", when="True")
    env = {"RELAPSE_CACHE": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
    arguments = ("-m", "compiled", "--isolation=spawn", *NO_SET_UP)
    outcome = suite.run(*arguments, env=env, preexec_fn=room_for_little)
    assert (outcome.verdict("kernel"), outcome.verdict("large_record")) == ("invalid", "invalid")
    assert re.search("machine is at fault|disk full", outcome.result("kernel").reason)
    assert "Is the disk full?" in outcome.result("large_record").reason


def test_a_results_file_that_cannot_be_written_is_an_error(tmp_path):
    suite = Suite(tmp_path)
    suite.add("known", BUG)
    outcome = suite.run("-m", "eager", "--isolation=spawn", "--relapse-json=/proc/results.json")
    assert outcome.status == 4
    assert "Cannot write /proc/results.json" in outcome.output


def test_shards_are_disjoint_and_together_whole(tmp_path):
    suite = Suite(tmp_path)
    for name in "abcde":
        suite.add(name)

    def collected(*arguments):
        lines = suite.run("--co", "-q", "--isolation=spawn", *arguments).output.splitlines()
        return [line for line in lines if "::" in line]

    first, second = collected("--shard=1/2"), collected("--shard=2/2")
    assert (len(first), len(second)) == (6, 4)
    assert len({*first, *second}) == 10


@pytest.fixture
def socket_worker(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    with subprocess.Popen(
        [sys.executable, "-u", execnet.script.socketserver.__file__, address],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(SOURCE)},
        stdout=subprocess.PIPE,
        text=True,
    ) as server:
        next(line for line in server.stdout if "Entering Accept loop" in line)
        yield address
        server.kill()


@pytest.mark.long
def test_a_remote_workers_results_come_home(tmp_path, socket_worker):
    suite = Suite(tmp_path)
    suite.add("known", BUG)
    suite.add("fixed")
    outcome = suite.run("-d", f"--tx=socket={socket_worker}//chdir={tmp_path}", "-m", "compiled")
    assert outcome.status == 0, outcome.output
    assert (outcome.verdict("known"), outcome.verdict("fixed")) == ("known", "fixed")
    assert "to record it" in outcome.output
