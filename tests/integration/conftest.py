import pytest

from support.index import Index


@pytest.fixture
def index(tmp_path, monkeypatch):
    """A loopback index, which is the only one that this test's commands can find."""
    with Index() as server:
        server.isolate(monkeypatch, tmp_path)
        yield server
