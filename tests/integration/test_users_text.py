"""What a script says is shown, and never obeyed by a terminal."""

import ast
import re

import pytest

from relapse.workflows.matrix import markdown, terminal
from relapse.workflows.matrix.grid import grid_of
from relapse.workflows.shared import markup
from support.changes import stand_in
from support.index import SCRIPT
from support.stored import result, run, stored
from support.suites import SOURCE

SAID = "café \x1b[2J\x1b]0;title\x07 \x9b31m \u202eback\x08\x00"
SHOWN = r"café \x1b[2J\x1b]0;title\x07 \x9b31m \u202eback\x08\x00"
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")


def test_a_scripts_message_is_shown_with_its_escapes_spelled_out(relapse, tmp_path):
    stand_in(tmp_path / "site", SAID)
    (tmp_path / "bug.py").write_text(SCRIPT)
    done = relapse("check", "bug.py", env={"PYTHONPATH": f"{tmp_path / 'site'}:{SOURCE}"})
    assert (done.returncode, SHOWN in done.stdout, SHOWN in done.stderr) == (1, True, True)
    assert not CONTROL.search(done.stdout + done.stderr)


def test_minimize_gives_a_stream_the_script_once_and_nothing_else(relapse, tmp_path):
    stand_in(tmp_path / "site", SAID)
    (tmp_path / "bug.py").write_text(f"{SCRIPT}unused = 1\n")
    (tmp_path / "stdout").symlink_to("/proc/self/fd/1")  # as /dev/stdout is
    flags = ["-o", "stdout", "--budget=0", "--attempts=1", "-j1"]
    done = relapse(
        "minimize", "bug.py", *flags, env={"PYTHONPATH": f"{tmp_path / 'site'}:{SOURCE}"}
    )
    assert done.stdout.count("import torch") == 1, done.stderr
    assert ast.parse(done.stdout) and "candidates" in done.stderr
    assert not CONTROL.search(done.stdout + done.stderr)


@pytest.mark.parametrize("page", [markdown.page, terminal.page])
def test_no_stored_text_reaches_a_page_raw(page):
    odd = result(f"a{SAID}_1", "regressed", reason=SAID)
    shown = page(grid_of(stored(run("2.13.0", odd, cpu=SAID), title=SAID)), [SAID])
    assert SHOWN in shown and not CONTROL.search(shown)


@pytest.mark.parametrize("mark_up", [markup.text, markup.code, markup.prose, markup.block])
def test_markdown_holds_no_control_character(mark_up):
    assert "café" in mark_up(SAID) and not CONTROL.search(mark_up(SAID))
