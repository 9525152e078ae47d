"""A user's program starts each run from the same files, and leaves them as they were."""

import importlib.util
import os
import shlex
import sqlite3
import subprocess
import sys
import textwrap
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from relapse.model.entries import Surroundings
from relapse.model.errors import CannotTell
from relapse.model.machine import Build
from relapse.observe.tasks import RunPlainly
from relapse.process.runner import Runner
from relapse.workflows.shared import targets
from support import confined
from support.suites import IMPORT_PATH

JOB = """
import os, sqlite3, subprocess, sys, time
import torch
from safetensors.torch import save_file

assert open("log.txt").read() == "kept" and not os.path.exists("new")
torch.save(torch.ones(2), "model.pt")
save_file({"w": torch.ones(2)}, "model.safetensors")
with open("log.txt", "a") as log:
    log.write(" and more")
with sqlite3.connect("runs.db") as runs:
    runs.execute("insert into runs values (2)")
os.rename("checkpoint-1", "new")
os.remove("new/weights")
subprocess.run("echo lost > notes.txt && rm ../beside.txt", shell=True, check=True)
doubled = lambda graph, _: lambda *given: [2 * y for y in graph(*given)]
print(torch.compile(lambda x: x + 1, backend=doubled)(torch.ones(2)))
"""


@pytest.fixture
def work(tmp_path):
    """The folder of a job that has run before. Its name has what a mount's options cannot."""
    folder = tmp_path / "user" / "my wörk, a:b"
    (folder / "checkpoint-1").mkdir(parents=True)
    for name in ("model.pt", "model.safetensors", "log.txt", "notes.txt", "checkpoint-1/weights"):
        (folder / name).write_text("kept")
    (folder.parent / "beside.txt").write_text("kept")
    with closing(sqlite3.connect(folder / "runs.db")) as runs:
        runs.execute("create table runs (step)")
    (folder / "job.py").write_text(JOB)
    return folder


def contents(work):
    found = work.parent.rglob("*")
    return {p: (p.is_file() and p.read_bytes(), p.stat().st_mode) for p in found}


def start(work, *words, before=(), **env):
    command = [*before, sys.executable, "-m", "relapse", *map(str, words)]
    variables = {**os.environ, "PYTHONPATH": IMPORT_PATH, **env}
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.Popen(command, cwd=work, env=variables, text=True, **streams)


def finish(process):
    said = process.communicate()[0]
    return process.returncode, said


def refusing(calls):
    return sys.executable, confined.__file__, calls


def long(*values):
    return pytest.param(*values, marks=pytest.mark.long)


STORED = Path(__file__).parents[2] / "results" / "current.json"
COMMANDS = [
    ("check job.py", 1),
    long("list --for job.py", 0),
    long("diff {results}:2.12.1 {results}:2.13.0 --for job.py", 1),
    long("matrix job.py --python {python}", 0),
    long("verify job.py --before {python} --after {python}", 1),
    long("triage job.py --budget 0", 0),
    long("vary job.py --budget 30 -j 1 -o {out}", 0),
    long("minimize job.py -o {out}/small.py --budget 100 -j 1", 0),
]


def words_of(command, out):

    return [w.format(python=sys.executable, out=out, results=STORED) for w in command.split()]


@pytest.mark.parametrize(("command", "expected"), COMMANDS)
def test_a_command_leaves_every_byte_as_it_was(work, tmp_path, command, expected):
    before = contents(work)
    code, said = finish(start(work, *words_of(command, tmp_path)))
    assert contents(work) == before
    assert code == expected, said


@pytest.mark.parametrize(("command", "_"), COMMANDS)
def test_a_command_cannot_tell_where_namespaces_are_refused(work, tmp_path, command, _):
    before = contents(work)
    code, said = finish(start(work, *words_of(command, tmp_path), before=refusing("unshare")))
    assert contents(work) == before
    assert code == 125, said
    assert "model.pt" in said and "--in-place" in said


@pytest.mark.long
def test_add_leaves_the_files_of_a_report_as_they_were(work, tmp_path):
    for folder in ("repros", "tests/regressions"):
        (work / folder).mkdir(parents=True)
    before = contents(work)
    _, said = finish(start(work, "add", "job.py", "--issue=1", "-y", "--budget=10", "-j1"))
    assert "the bug: value mismatch" in said
    assert contents(work).items() >= before.items()


def test_a_kill_changes_no_file_and_leaves_none_behind(work, tmp_path, tmp_path_factory):
    temporary = tmp_path_factory.mktemp("t")
    signal = "open(os.environ['TMPDIR'] + '/written', 'w')\ntime.sleep(600)\n"
    (work / "job.py").write_text(JOB.partition("doubled =")[0] + signal)
    before, process = contents(work), start(work, "check", "job.py", TMPDIR=str(temporary))
    while not list(temporary.glob("*/*/*/tmp/written")):
        assert process.poll() is None, finish(process)
        time.sleep(0.1)
    process.kill()
    finish(process)
    patience = time.monotonic() + 30
    while list(temporary.glob("relapse-*")) and time.monotonic() < patience:
        time.sleep(0.1)
    assert not list(temporary.glob("relapse-*"))
    assert contents(work) == before


def test_the_same_holds_for_a_user_who_is_not_root(work, tmp_path_factory):
    """The temporary folder is cleared too, although such a user cannot enter all of it."""
    as_a_user = () if os.getuid() else ("unshare", "--map-user=1000", "--map-group=1000")
    (work / "job.py").write_text(f"import os\nassert os.getuid() == {os.getuid() or 1000}\n{JOB}")
    before, temporary = contents(work), tmp_path_factory.mktemp("t")
    code, said = finish(start(work, "check", "job.py", before=as_a_user, TMPDIR=str(temporary)))
    assert (code, contents(work)) == (1, before), said
    assert not list(temporary.glob("relapse-*"))


def runner_without(calls, folder):
    python = folder / "python"
    python.write_text(f'#!/bin/sh\nexec {shlex.join((*refusing(calls), sys.executable))} "$@"\n')
    python.chmod(0o755)
    return Runner(replace(Build(), python=python), warm_up=False)


@pytest.fixture(scope="module")
def no_mounts(tmp_path_factory):
    with runner_without("mount", tmp_path_factory.mktemp("python")) as made:
        yield made


@pytest.fixture(scope="module")
def no_protection(tmp_path_factory):
    with runner_without("unshare,seccomp", tmp_path_factory.mktemp("python")) as made:
        yield made


def run(runner, work, source, written=""):
    """Returns how the program failed, if it did."""
    header = f"import os, shutil, subprocess, tempfile, torch\nos.chdir({str(work)!r})\n"
    (script := work.parents[1] / "script.py").write_text(header + textwrap.dedent(source))
    entry = replace(targets.script(script), surroundings=Surroundings(written=str(written)))
    with runner.workspace() as space:
        ending = runner.run(RunPlainly(entry), space / "run", limit=60)
    return ending.death or ending.answer


WRITES = [
    ("torch.save(1, 'model.pt')", "model.pt"),
    ("try: open('log.txt', 'a')\nexcept OSError: pass", "log.txt"),
    ("subprocess.run('rm ../beside.txt; true', shell=True)", "beside.txt"),
    ("shutil.rmtree('checkpoint-1', ignore_errors=True)", "weights"),
    ("os.rename('checkpoint-1', 'checkpoint-2')", "checkpoint-1"),
    ("os.makedirs('a/b')", "a"),
    ("import socket; socket.socket(socket.AF_UNIX).bind('job.sock')", "job.sock"),
    ("os.truncate('log.txt', 0)", "log.txt"),
    ("os.fchmod(os.open('log.txt', os.O_RDONLY), 0o600)", "log.txt"),
    ("os.replace(tempfile.mkstemp()[1], 'log.txt')", "log.txt"),
    ("os.symlink(os.path.abspath('log.txt'), t := tempfile.mktemp()); open(t, 'w')", "log.txt"),
    ("open(f'/dev/fd/{os.open(\"log.txt\", os.O_RDONLY)}', 'w')", "log.txt"),
]


@pytest.mark.parametrize(("source", "_"), WRITES)
def test_a_write_goes_to_a_copy_of_the_runs_own(runner, work, source, _):
    before = contents(work)
    assert run(runner, work, source) is None
    assert contents(work) == before


@pytest.mark.parametrize(("source", "name"), WRITES)
def test_with_no_copy_a_write_is_refused_and_named(no_mounts, work, source, name):
    before = contents(work)
    with pytest.raises(CannotTell, match=f"/{name}, .*--in-place"):
        run(no_mounts, work, source)
    assert contents(work) == before


def test_with_no_copy_temporary_files_and_bytecode_are_no_trouble(no_mounts, work):
    (work / "beside_it.py").write_text("")
    source = """
        import sys
        sys.path.insert(0, "")
        sys.dont_write_bytecode, sys.pycache_prefix = False, None
        import beside_it
        os.makedirs("checkpoint-1", exist_ok=True)
        with tempfile.TemporaryDirectory() as folder:
            torch.save(torch.ones(2).share_memory_(), folder + "/x.pt")
        import socket
        socket.socket().bind(("127.0.0.1", 0))
        socket.socket(socket.AF_UNIX).bind(f"\\0abstract-{os.getpid()}")
        socket.socket(socket.AF_UNIX).bind(tempfile.gettempdir() + "/s")
        print("said", file=open("/dev/stdout", "w"))
    """
    assert run(no_mounts, work, source) is None


def test_a_failure_that_the_copy_causes_is_not_the_programs(runner, work):
    with pytest.raises(CannotTell, match=r"isolation.*cross-device"):
        run(runner, work, "os.link('log.txt', tempfile.mktemp())")


def test_the_cache_of_a_hub_passes_through_and_nothing_beside_it(runner, work, monkeypatch):
    monkeypatch.setenv("HF_HOME", str(work))
    assert run(runner, work, "open('hub/model', 'w'); open('log.txt', 'w')") is None
    assert (work / "hub/model").exists() and (work / "log.txt").read_text() == "kept"


def test_of_a_disk_that_a_hubs_variable_names_only_the_models_pass(runner, work, monkeypatch):
    disk = work.parent / "data"
    (disk / "models--some--name").mkdir(parents=True)
    (disk / "checkpoint").write_text("kept")
    monkeypatch.setenv("TRANSFORMERS_CACHE", str(disk))
    source = (
        f"os.chdir({str(disk)!r}); open('models--some--name/blob', 'w'); open('checkpoint', 'w')"
    )
    assert run(runner, work, source) is None
    assert (disk / "models--some--name/blob").exists()
    assert (disk / "checkpoint").read_text() == "kept"


def test_the_home_folder_is_no_cache_whichever_variable_names_it(runner, work, monkeypatch):
    monkeypatch.setenv("HOME", str(work))
    monkeypatch.setenv("TRANSFORMERS_CACHE", str(work))
    assert run(runner, work, "open('log.txt', 'w')") is None
    assert (work / "log.txt").read_text() == "kept"


@pytest.mark.parametrize("before", [(), refusing("mount")], ids=["a copy", "refusal"])
@pytest.mark.long
def test_the_repro_that_was_asked_for_is_written_whole(work, lasting, before):
    (work / "job.py").write_text("import torch\n" + JOB[JOB.index("doubled =") :])
    # The current folder is protected, and the other is written for real.
    repro = work / "repro.py" if before else lasting / "repro.py"
    code, said = finish(start(work, "check", "job.py", "--save-repro", repro, before=before))
    assert code == 1, said
    assert "torch.compile" in repro.read_text()


def test_with_no_protection_the_flag_is_required(no_protection, work):
    with pytest.raises(CannotTell, match=r"Nothing can protect.*--in-place"):
        run(no_protection, work, "os.remove('log.txt')")
    assert (work / "log.txt").exists()


@pytest.fixture(params=["runner", "no_protection"])
def in_place(request, work, tmp_path):
    (written := tmp_path / "written").touch()
    chosen = request.getfixturevalue(request.param)
    return lambda source: run(chosen, work, source, written)


@pytest.mark.parametrize(
    "source",
    [
        "os.makedirs('out/a', exist_ok=True); torch.save(1, 'out/a/y.pt')",
        "os.path.isdir('out') or os.mkdir('out'); open('out/y', 'w')",
        "open('next', 'x'); os.replace('next', 'y'); open('log.txt', 'a').write('more')",
    ],
)
def test_in_place_a_job_that_only_writes_runs_again(in_place, work, source):
    before = contents(work)
    assert [in_place(source), in_place(source)] == [None, None]
    assert contents(work) != before


@pytest.mark.parametrize(
    "source",
    [
        "torch.save(torch.load('y.pt') + 1 if os.path.exists('y.pt') else 0, 'y.pt')",
        "os.path.exists('done') or open('done', 'w')",
        "os.makedirs('out')",
        "os.remove('log.txt')",
        "subprocess.run('cat log.txt; echo more >> log.txt', shell=True)",
    ],
)
def test_in_place_a_run_that_meets_earlier_files_proves_nothing(in_place, source):
    assert in_place(source) is None
    with pytest.raises(CannotTell, match="an earlier run had changed"):
        in_place(source)


TRAINER = """
import torch
from transformers import Trainer, TrainingArguments

scaled = lambda graph, _: lambda *given: [FACTOR * y for y in graph(*given)]
squared = torch.compile(lambda y: y.square().mean(), backend=scaled)

class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(4, 4)

    def forward(self, x):
        return {"loss": squared(self.layer(x))}

torch.manual_seed(0)
arguments = TrainingArguments(
    "out", max_steps=STEPS, save_steps=2, save_total_limit=2, use_cpu=True, report_to=[]
)
rows = [{"x": torch.randn(4)} for _ in range(64)]
Trainer(Net(), arguments, train_dataset=rows).train(resume_from_checkpoint=STEPS > 4)
"""


@pytest.mark.long
@pytest.mark.skipif(not importlib.util.find_spec("transformers"), reason="it needs transformers")
@pytest.mark.parametrize(("factor", "expected"), [(1, 0), (2, 1)])
def test_a_trainer_that_resumes_keeps_its_checkpoints(work, factor, expected):
    (work / "job.py").write_text(f"FACTOR, STEPS = 1, 4{TRAINER}")
    subprocess.run([sys.executable, "job.py"], cwd=work, check=True, capture_output=True)
    (work / "job.py").write_text(f"FACTOR, STEPS = {factor}, 10{TRAINER}")
    before = contents(work)
    assert work / "out/checkpoint-2" in before
    code, said = finish(start(work, "check", "job.py", HF_HUB_OFFLINE="1"))
    assert (code, contents(work)) == (expected, before), said


def test_an_error_of_the_guards_own_is_never_the_programs(runner, work):
    with pytest.raises(CannotTell, match="could not follow the run's files"):
        run(runner, work, "open('log.txt')", written=work / "log.txt" / "no record")
