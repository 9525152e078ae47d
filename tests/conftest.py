import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from relapse.execution.runner import Runner

# A background job ignores Ctrl-C, and so would each process that a test means to interrupt.
if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def runner():
    """One warm parent for the whole session: a run costs a fork, not an import of torch."""
    with Runner() as warm:
        yield warm


@pytest.fixture
def relapse(tmp_path):
    """Run the real command, from an empty folder unless told otherwise."""

    def run(*arguments, env=None, cwd=tmp_path, input=""):
        return subprocess.run(
            [sys.executable, "-m", "relapse", *map(str, arguments)],
            cwd=cwd,
            env={**os.environ, "PYTHONPATH": str(Path(__file__).parents[1] / "src"), **(env or {})},
            input=input,
            capture_output=True,
            text=True,
        )

    return run
