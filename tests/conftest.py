import os
import signal
import subprocess
import sys
import tempfile
import textwrap
import warnings
from importlib.metadata import version
from pathlib import Path

import pytest

from relapse.judge.options import Options
from relapse.judge.pool import Pool
from relapse.model.settings import Comparison
from support.programs import PLANTED, script
from support.suites import IMPORT_PATH

PINNED_TORCH = "2.13.0"  # whose real bugs a few tests need

# A background job ignores Ctrl-C, and so would each process that a test means to interrupt.
if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_runtest_setup(item):
    if item.get_closest_marker("long") and not os.environ.get("LONG_TESTS"):
        pytest.skip("it takes long, and LONG_TESTS=1 runs it")
    if item.get_closest_marker("pinned_torch") and version("torch").split("+")[0] != PINNED_TORCH:
        said = f"it needs a bug of torch {PINNED_TORCH}, and this is {version('torch')}"
        if os.environ.get("CI"):
            pytest.fail(f"{said}. Give it a bug of this release, or pass -m 'not pinned_torch'.")
        warnings.warn(f"{item.name} did not run: {said}", stacklevel=1)
        pytest.skip(said)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        is_light = item.path.parent.name == "unit" or "judge" in getattr(item, "fixturenames", ())
        if is_light and not item.get_closest_marker("long"):
            item.add_marker("quick")


@pytest.fixture(scope="session")
def pool():
    """One warm parent for the whole session: a run costs a fork, not an import of torch."""
    with Pool() as warm:
        yield warm


@pytest.fixture
def runner(pool):
    with pool.runner() as lent:
        yield lent


@pytest.fixture
def lasting():
    """A folder in which a program's writes outlast its run, as those in any other do not."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield Path(folder)


@pytest.fixture
def judge(pool, tmp_path):
    """Judge a script in a fork. It may use the planted back ends."""

    def judge(source, *, rtol=None, atol=None, strides=False, signed_zeros=False, **options):
        comparison = Comparison(rtol=rtol, atol=atol, strides=strides, signed_zeros=signed_zeros)
        program = script(tmp_path, PLANTED + textwrap.dedent(source))
        return pool.judge(program, Options(comparison=comparison, **options))

    return judge


@pytest.fixture
def relapse(tmp_path):
    """Run the real command, from an empty folder unless told otherwise."""

    def run(*arguments, env=None, cwd=tmp_path, input=""):
        return subprocess.run(
            [sys.executable, "-m", "relapse", *map(str, arguments)],
            cwd=cwd,
            env={**os.environ, "PYTHONPATH": IMPORT_PATH, **(env or {})},
            input=input,
            capture_output=True,
            text=True,
        )

    return run
