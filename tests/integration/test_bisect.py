"""`relapse bisect`, end to end, on stand-in wheels behind a loopback index."""

import json
import subprocess
import sys

import pytest

from support.index import NIGHTLY, SCRIPT, commit, save, torch_wheel, wheel

BUG = "boom in | `kernel` <b>"


@pytest.fixture
def script(tmp_path):
    path = tmp_path / "my répro.py"
    path.write_text(SCRIPT)
    return path


def changes(done):
    assert done.returncode == 0, done.stderr
    return [tuple(change.values()) for change in json.loads(done.stdout)["changes"]]


def nightly(day):
    return f"2.{12 if day < 10 else 13}.0.dev202604{day:02}+cpu"


def test_nightlies_are_bisected_through_every_kind_of_trouble(index, script):
    for pin in ("3.7.0+git1111111", "3.7.0+git2222222"):
        index.add(NIGHTLY, wheel("triton", pin))
    for day in (1, 2, 4, 5, 8, 9, 10, 11, 12, 14, 15):  # the others are missing
        fault = "import" if day == 9 else BUG if day >= 12 else None
        pin = f"triton==3.7.0+git{'2222222' if day >= 12 else '1111111'}"
        index.add_nightly(nightly(day), fault, listed=day > 2, served=day != 5, requires=[pin])
    index.cuts[nightly(11)] = 2
    command = [sys.executable, "-m", "relapse", "bisect", script]
    command += ["--nightlies=2026-04-01..2026-04-15", "--index", f"{index.url}/whl/nightly"]

    def kill_at_the_third_download(version):
        if len(index.downloads) == 3:
            first.kill()

    index.on_download = kill_at_the_third_download
    first = subprocess.Popen(command)
    assert first.wait() == -9
    assert list(index.downloads) == [nightly(15), nightly(1), nightly(9)]
    index.on_download = lambda version: None

    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert f"{nightly(15)}: answered earlier" in done.stderr
    assert f"{nightly(1)}: answered earlier" in done.stderr
    assert "steps left: about" in done.stderr
    assert not index.cuts[nightly(11)]
    old, new = commit(nightly(11), "main"), commit(nightly(12), "main")
    for said in (
        f"### `my répro.py` broke in {nightly(12)}",
        f"| Last good | {nightly(11)} | absent in 9 tries | [{old[:10]}]",
        f"/commit/{old}) | 3.7.0+git1111111 |",
        f"/commit/{new}) | 3.7.0+git2222222 |",
        f"https://github.com/pytorch/pytorch/compare/{old}...{new}",
        f"| {nightly(5)} | untestable: `the index lists torch {nightly(5)}, but refuses its wheel`",
        f"| {nightly(9)} | untestable: `torch does not import",
        f"RuntimeError: {BUG} ``",
        f"old={old} new={new}",
        f"relapse check '{script}' --checkout . --build={nightly(12)}",
        r"'--match=RuntimeError: boom in \| `kernel`'",
    ):
        assert said in done.stdout
    assert commit(nightly(12), "built") not in done.stdout


@pytest.mark.long
def test_a_403_and_a_lasting_cut_hide_the_edge_only_until_they_mend(index, script, relapse):
    for day in (1, 2, 3, 4):
        index.add_nightly(nightly(day), BUG if day < 3 else None, served=day != 2)
    index.cuts[nightly(3)] = 100
    command = ["bisect", script, "--nightlies=20260401..", "--attempts=1", "--json"]
    command += ["--index", f"{index.url}/{NIGHTLY}"]

    done = relapse(*command)
    assert changes(done) == [(nightly(1), nightly(4), "fixed")]
    document = json.loads(done.stdout)
    assert f"was fixed after {nightly(1)}, and no later than {nightly(4)}" in document["markdown"]
    assert "--find-fix" in document["commit_steps"][0]
    assert "refuses its wheel" in document["builds"][1]["reason"]
    assert "did not install" in document["builds"][2]["reason"]

    index.cuts.clear()
    index.add_nightly(nightly(2), BUG, listed=False)
    assert changes(relapse(*command)) == [(nightly(2), nightly(3), "fixed")]


@pytest.mark.long
def test_all_lists_both_edges_of_a_bug_that_the_ends_do_not_show(index, script, relapse):
    for version in ("2.9.0", "2.10.0", "2.10.1", "2.11.0"):
        index.add_release(version, BUG if version == "2.10.0" else None)
    command = ["bisect", script, "--releases=2.9..2.11", "--attempts=1"]

    ends = relapse(*command)
    assert ends.returncode == 125
    assert "absent at both ends, 2.9.0 and 2.11.0" in ends.stdout

    done = relapse(*command, "--all", "--json")
    assert changes(done) == [("2.9.0", "2.10.0", "broke"), ("2.10.0", "2.10.1", "fixed")]
    document = json.loads(done.stdout)
    assert document["compare"][1].endswith("/compare/v2.10.0...v2.10.1")
    assert document["builds"][0]["main"] == commit("2.9.0", "main")
    assert document["commit_steps"] == [None, None]


@pytest.mark.long
def test_a_flaky_failure_is_bisected_over_a_folder_of_wheels(
    index, script, relapse, tmp_path, lasting
):
    for day in (1, 2, 3):
        save(tmp_path / "old wheels", torch_wheel(nightly(day), BUG if day > 1 else None, rate=0.8))
    draws = lasting / "draws"
    draws.write_text("0")  # the first run misses

    done = relapse(
        "bisect", script, "--wheels", "old wheels", "--json", "--env", f"STAND_IN_DRAWS={draws}"
    )
    assert changes(done) == [(nightly(1), nightly(2), "broke")]
    document = json.loads(done.stdout)
    assert 0 < document["rate"]["hits"] < document["rate"]["tries"] == 20
    assert f"--attempts={document['builds'][0]['tries']} " in document["commit_steps"][0]
    assert f"'--build={tmp_path}/old wheels/torch-{nightly(2)}-" in document["commit_steps"][0]
    assert document["compare"] == [None]
    assert "GitHub did not say which commit on main" in document["markdown"]


def test_a_script_that_fails_everywhere_gets_125_and_the_reason(index, script, relapse):
    for minor in range(8, 16):
        index.add_release(f"2.{minor}.0")
    script.write_text("import torch\nimport scipy\n")
    done = relapse("bisect", script, "--releases=2.8..2.15")
    assert done.returncode == 125
    assert "No module named 'scipy'" in done.stdout
    assert len(index.downloads) == 4


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ([], "Give one of --releases"),
        (["--releases=2.9..2.10", "--wheels=."], "Give one of --releases"),
        (["--releases=2.9.0"], "only 2.9.0"),
        (["--nightlies=2026-04-01"], "not a range"),
        (["--nightlies=2026-04-31..2026-05-02"], "not a date"),
        (["--nightlies=2026-04-09..2026-04-02"], "runs backwards"),
        (["--wheels=nowhere"], "not a folder"),
    ],
)
def test_a_bad_range_is_wrong_usage(index, script, relapse, flags, said):
    index.add_release("2.9.0")
    done = relapse("bisect", script, *flags)
    assert (done.returncode, done.stdout) == (128, "")
    assert said in done.stderr


WRITING = """
import os, sqlite3, subprocess
import torch
torch.save(1, "model.pt")
with open("log.txt", "a") as log:
    log.write("more")
os.rename("old.txt", "new.txt")
with sqlite3.connect("runs.db") as database:
    database.execute("create table runs (loss)")
subprocess.run(["rm", "keep.txt"], check=True)
"""


def test_a_bisection_leaves_the_files_of_its_job_as_they_were(index, relapse, tmp_path):
    work = tmp_path / "work"
    work.mkdir()
    (work / "job.py").write_text(WRITING + SCRIPT)
    for name in ("model.pt", "log.txt", "old.txt", "keep.txt"):
        (work / name).write_text(name)
    before = {file: file.read_bytes() for file in work.iterdir()}
    for day in (1, 2):
        index.add_nightly(nightly(day), BUG if day == 2 else None)
    span = "--nightlies=2026-04-01..2026-04-02", "--index", f"{index.url}/whl/nightly"
    done = relapse("bisect", "job.py", *span, "--attempts=1", cwd=work)
    assert f"broke in {nightly(2)}" in done.stdout, done.stdout + done.stderr
    assert {file: file.read_bytes() for file in work.iterdir()} == before
