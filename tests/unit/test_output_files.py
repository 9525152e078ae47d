import os
import stat

import pytest

from relapse.model.errors import RelapseError
from relapse.storage.files import write_whole


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755])
def test_a_links_target_is_replaced_in_one_step_and_keeps_its_mode(tmp_path, mode):
    (tmp_path / "elsewhere").mkdir()
    target, link = tmp_path / "elsewhere" / "thé file", tmp_path / "link"
    target.write_text("old")
    target.chmod(mode)
    link.symlink_to("elsewhere/thé file")
    with target.open() as reader:
        write_whole(link, "new")
        assert reader.read() == "old"
    assert (link.is_symlink(), target.read_text()) == (True, "new")
    assert stat.S_IMODE(target.stat().st_mode) == mode
    assert list(target.parent.iterdir()) == [target]


def test_a_link_to_nothing_gets_its_target_and_a_loop_is_refused(tmp_path):
    for name, target in (("link", "new"), ("loop", "loop")):
        (tmp_path / name).symlink_to(target)
    write_whole(tmp_path / "link", "text")
    assert (tmp_path / "new").read_text() == "text"
    with pytest.raises(RelapseError, match=r"Cannot write .*loop"):
        write_whole(tmp_path / "loop", "text")


def test_a_fifo_is_written_to_and_stays_one(tmp_path):
    os.mkfifo(fifo := tmp_path / "fifo")
    with os.fdopen(os.open(fifo, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_whole(fifo, "text")
        assert (reader.read(), fifo.is_fifo()) == (b"text", True)


def test_a_descriptor_is_written_where_it_stands(tmp_path):
    with (tmp_path / "log").open("wb", buffering=0) as log:
        log.write(b"before ")
        write_whole(tmp_path / f"/dev/fd/{log.fileno()}", "text")
        log.write(b" after")
    assert (tmp_path / "log").read_text() == "before text after"


def test_the_longest_name_can_be_written(tmp_path):
    write_whole(tmp_path / ("x" * 255), "text")
    assert (tmp_path / ("x" * 255)).read_text() == "text"
