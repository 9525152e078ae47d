"""A child that is forked ahead of its job is as well contained as any other."""

import time

import psutil
import pytest

from relapse.model.entries import OF_A_CASE, Script
from relapse.observe.tasks import RunPlainly
from relapse.process.runner import Runner
from support.soak import STRAY

REPRO = """
import ctypes, os, subprocess, torch
print(os.getpid())
{}
"""


@pytest.fixture(scope="module")
def runner():
    with Runner(warm_up=False) as own:
        yield own


@pytest.fixture
def run(runner, tmp_path):
    def run(line="pass", **env):
        repro = tmp_path / "repro.py"
        repro.write_text(REPRO.format(line))
        with runner.workspace() as space:
            task = RunPlainly(Script(path=str(repro), folder=str(tmp_path), surroundings=OF_A_CASE))
            return runner.run(task, space / "run", env=env, standby=True)

    return run


def waiting(runner):
    time.sleep(0.2)  # the last child is still on its way out
    family = psutil.Process(runner._parent[0].pid).children(recursive=True)
    return {process.pid for process in family if process.status() != psutil.STATUS_ZOMBIE}


def pid(ending):
    return int(ending.output.split()[0])


def test_the_next_job_goes_to_a_child_that_was_waiting(runner, run):
    run()
    assert waiting(runner) == {pid(run()), pid(run())}


def test_other_settings_for_the_driver_get_another_child(runner, run):
    run()
    before = waiting(runner)
    assert pid(run(CUDA_LAUNCH_BLOCKING="1")) not in before


def test_a_stray_is_ended_before_the_answer_comes(run):
    ending = run(f"print({STRAY}.pid)")
    assert (ending.answer, ending.death) == (None, None)
    assert not psutil.pid_exists(int(ending.output.split()[1]))


@pytest.mark.parametrize(
    ("line", "death"), [("ctypes.string_at(0)", "SIGSEGV"), ("os._exit(0)", "exit status 0")]
)
def test_a_death_is_still_seen(run, line, death):
    assert run(line).death.name == death


def test_a_child_that_is_killed_while_it_waits_is_no_verdict(runner, run):
    run()
    for child in waiting(runner):
        psutil.Process(child).kill()
    assert waiting(runner) == set()
    assert run().death is None
