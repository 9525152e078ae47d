"""Each run reads the same input, and a run that reads none takes none."""

import os
import socket
import threading
from pathlib import Path

import pytest

from relapse.model.errors import CannotTell
from relapse.process import standard_input
from relapse.process.standard_input import StandardInput


def read(given):
    with given.served() as path:
        return Path(path).read_bytes()


def piped(content):
    reading, writing = os.pipe()
    os.write(writing, content)
    os.close(writing)
    return reading


@pytest.mark.parametrize("ends", [os.pipe, lambda: [end.detach() for end in socket.socketpair()]])
def test_each_run_reads_all_of_a_long_stream(ends):
    (reading, writing), content = ends(), os.urandom(300_000)

    def write():
        with os.fdopen(writing, "wb") as stream:
            stream.write(content)

    threading.Thread(target=write).start()
    given = StandardInput(reading)
    assert [read(given), read(given)] == [content, content]


def test_a_file_is_read_from_where_it_stood_and_stays_there(tmp_path):
    (tmp_path / "lines").write_bytes(b"one\ntwo\n")
    with (tmp_path / "lines").open("rb", buffering=0) as file:
        file.seek(4)
        given = StandardInput(file.fileno())
        assert [read(given), read(given), file.read()] == [b"two\n"] * 3


def test_a_run_that_reads_nothing_neither_waits_nor_takes_anything():
    reading, writing = os.pipe()
    os.write(writing, b"next\n")
    given = StandardInput(reading)
    with given.served():
        assert given.digest
    assert os.read(reading, 100) == b"next\n"


def test_only_the_same_whole_input_has_the_same_digest():
    one, again, two = (StandardInput(piped(text)).digest for text in (b"1", b"1", b"2"))
    assert one == again != two
    still_open = os.pipe()[0]
    assert StandardInput(still_open).digest != StandardInput(still_open).digest


def test_a_terminal_and_an_empty_pipe_are_no_input():
    assert [StandardInput(os.openpty()[1]).digest, StandardInput(piped(b"")).digest] == ["", ""]


def test_a_pipe_beyond_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(standard_input, "LIMIT_BYTES", 4096)
    with pytest.raises(CannotTell, match="over the limit"):
        read(StandardInput(piped(bytes(10_000))))
