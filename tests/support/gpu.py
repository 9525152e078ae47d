"""Import `skip_without_gpu` into a module whose every test needs one."""

import pytest


@pytest.fixture(autouse=True)
def skip_without_gpu(pool):
    if pool.machine.gpu is None:
        pytest.skip(f"needs a GPU: {pool.machine.why_no_gpu}")
