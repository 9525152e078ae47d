"""Import `skip_without_gpu` into a module whose every test needs one."""

import pytest


@pytest.fixture(autouse=True)
def skip_without_gpu(runner):
    if runner.machine.gpu is None:
        pytest.skip(f"needs a GPU: {runner.machine.why_no_gpu}")
