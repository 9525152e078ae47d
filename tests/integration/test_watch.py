"""`relapse watch` runs a program once, as Python would, and answers however it ends."""

import os
import pty
import signal
import subprocess
import sys
import textwrap
import time

import pytest

from support.programs import PLANTED
from support.suites import IMPORT_PATH

# Right on its first call, and wrong on each later one.
WEARS_OUT = """
def wearing(graph, _):
    def run(x):
        return [out * (1 if x.sum() == 0 else 1.1) for out in graph(x)]
    return run

@torch.compile(backend=wearing)
def step(x):
    return x.cos()
"""
AWAITS_SIGNALS = """
import signal, sys, time
got = []
for number in (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1):
    signal.signal(number, lambda number, _: got.append(signal.Signals(number).name))
print("ready", flush=True)
while not got:
    time.sleep(0.01)
time.sleep(0.6)
print(*got)
sys.exit(3)
"""


@pytest.fixture
def write(tmp_path):
    def write(source, name="job.py", lead=PLANTED):
        (tmp_path / name).write_text(lead + textwrap.dedent(source))
        return name

    return write


@pytest.fixture
def start(tmp_path):
    def start(*words, **streams):
        streams = streams or {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            [sys.executable, "-m", "relapse", "watch", *words],
            cwd=tmp_path,
            env={**os.environ, "PYTHONPATH": IMPORT_PATH},
            text=True,
            start_new_session=True,
            **streams,
        )

    return start


def test_a_healthy_job_runs_once_as_under_python_and_keeps_its_output(relapse, write, tmp_path):
    job = write(
        """
        import os, random, sys
        print(sys.argv, sys.path[0] == os.getcwd(), input(), "torch" in sys.modules)
        print(os.environ["TORCHINDUCTOR_CACHE_DIR"], os.environ["TORCHDYNAMO_X"], os.environ["B"])
        import torch
        assert random.random() != random.Random(0).random() and torch.initial_seed() != 0

        def main():
            net = torch.compile(torch.nn.Linear(2, 2), backend="eager")
            net(torch.ones(2))
            with open("log", "a") as log:
                log.write("ran")

        sys.exit(main())
        """,
        "my jöb.py",
        lead="",
    )
    env = {"TORCHINDUCTOR_CACHE_DIR": str(tmp_path), "TORCHDYNAMO_X": "kept"}
    done = relapse("watch", job, "--env", "B=2", "--", "--stop", "a b", env=env, input="typed\n")
    assert done.stdout == f"['my jöb.py', '--stop', 'a b'] True typed False\n{tmp_path} kept 2\n"
    assert (done.returncode, (tmp_path / "log").read_text()) == (0, "ran"), done.stderr
    for said in ("absent: ", "left out 0 of 1 call\n", "not tracing or guards", ": exit status 0"):
        assert said in done.stderr


def test_each_wrong_call_is_counted_and_the_answer_outlives_a_crash(relapse, write, tmp_path):
    job = write(f"""{WEARS_OUT}
for number in range(6):
    step(torch.full((4,), float(number)))
print("went on", flush=True)
os.kill(os.getpid(), 11)
""")
    flags = "--every-call", "--save-repro", "fault.py"
    done = relapse("watch", job, *flags, env={"PYTEST_CURRENT_TEST": ""})
    assert (done.returncode, done.stdout) == (1, "went on\n"), done.stderr
    assert "present: value mismatch: call 2 of step, output 0" in done.stderr
    assert "step was wrong in 5 of 6 compared calls" in done.stderr
    assert done.stderr.endswith("program: killed by SIGSEGV\n")
    assert "graph 1" not in done.stderr
    assert "torch.ones(4)" in (tmp_path / "fault.py").read_text()  # the first fault's


def test_calls_are_counted_up_to_a_sudden_exit_and_a_failed_job_is_no_pass(relapse, write):
    job = write(f"""{WEARS_OUT}
for number in range(7):
    step(torch.zeros(4))
os._exit(4)
""")
    done = relapse("watch", "-m", job.removesuffix(".py"))
    assert done.returncode == 125
    assert "untestable: the program failed (exit status 4); until then, compiled" in done.stderr
    compared = int(done.stderr.split("compared: 1 graph, ")[1].split()[0])
    assert f"left out {7 - compared} of 7 calls; --every-call" in done.stderr


@pytest.mark.long
def test_a_fault_in_a_test_is_logged_while_pytest_still_runs(start, write, tmp_path):
    write(
        """
        import time

        def test_wrong():
            torch.compile(torch.nn.Tanh(), backend=scaling(2))(torch.ones(2))
            while not os.path.exists("heard"):
                time.sleep(0.05)
        """,
        "test_job.py",
    )
    with start("-m", "pytest", "--", "-q", "-p", "no:relapse", "test_job.py") as process:
        logged = next(line for line in process.stderr if line.startswith("relapse watch:"))
        (tmp_path / "heard").touch()
        assert "call 1 of Tanh in test_job.py::test_wrong, output 0" in logged
        assert "1 passed" in process.stdout.read()
        assert process.wait() == 1


def test_stop_ends_every_rank_before_the_faulty_call_is_made(relapse, write):
    job = write("""
        import time

        def work(rank):
            if rank:
                print("begun")
                try:
                    torch.compile(lambda x: x + 1, backend=scaling(2))(torch.ones(2))
                except BaseException:
                    pass
                print("went on", flush=True)
            time.sleep(300)

        torch.multiprocessing.start_processes(work, nprocs=2, start_method="fork")
    """)
    done = relapse("watch", job, "--stop", env={"PYTEST_XDIST_WORKER": "gw0"})
    assert (done.returncode, done.stdout) == (1, "begun\n"), done.stderr
    assert "rank 1, output 0" in done.stderr
    assert "program: stopped at the fault" in done.stderr


@pytest.mark.long
def test_each_rank_of_torchrun_is_watched(relapse, write):
    job = write("""
        torch.distributed.init_process_group("gloo")
        backend = scaling(1 + torch.distributed.get_rank())
        class Net(torch.nn.Linear):
            def forward(self, x):
                return super().forward(x)
        net = torch.nn.parallel.DistributedDataParallel(Net(2, 2))
        torch.compile(net, backend=backend)(torch.ones(2)).sum().backward()
        torch.distributed.destroy_process_group()
    """)
    launch = "--nproc-per-node=2", "--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0"
    done = relapse(
        "watch", "-m", "torch.distributed.run", "--", *launch, "--local-addr=127.0.0.1", job
    )
    assert done.returncode == 1, done.stderr
    assert "rank 1, output 0" in done.stderr
    assert "compared: 2 graphs, 2 calls" in done.stderr
    assert done.stderr.endswith("program: exit status 0\n")


@pytest.mark.long
def test_a_package_is_compared_with_its_graph(relapse, write):
    job = write("""
        exported = torch.export.export(torch.nn.Tanh(), (torch.ones(2),))
        path = torch._inductor.aoti_compile_and_package(exported, package_path="model.pt2")
        print(torch._inductor.aoti_load_package(path)(torch.zeros(2)).tolist())
    """)
    done = relapse("watch", job)
    assert (done.returncode, done.stdout) == (0, "[0.0, 0.0]\n"), done.stderr
    assert "compared: 1 graph, 1 call" in done.stderr


def test_a_notebook_runs_until_a_cell_fails(relapse, tmp_path):
    sources = "%pip install nothing", "%%writefile made.txt\nreal", "1 / 0", "print('never')"
    nbformat = pytest.importorskip("nbformat")
    cells = [nbformat.v4.new_code_cell(source) for source in sources]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / "study.ipynb")
    done = relapse("watch", "study.ipynb")
    assert (done.returncode, (tmp_path / "made.txt").read_text()) == (125, "real\n")
    assert "never" not in done.stdout
    assert "cell 1 installs packages" in done.stderr
    assert done.stderr.endswith("program: exit status 1\n")


def test_what_is_compiled_out_of_sight_is_no_pass(relapse, write):
    job = write("""
        import subprocess
        torch.compile(lambda x: x + 1, backend="eager")(torch.ones(2))
        subprocess.run([sys.executable, "-I", "-c", "import torch, time; time.sleep(1)"])
    """)
    done = relapse("watch", job)
    assert done.returncode == 125
    assert "loaded torch out of Relapse's sight" in done.stderr


@pytest.mark.parametrize(
    ("send", "number"),
    [(os.kill, signal.SIGTERM), (os.killpg, signal.SIGINT), (os.kill, signal.SIGUSR1)],
)
def test_the_program_gets_a_signal_once_and_the_answer_follows(start, write, send, number):
    with start(write(AWAITS_SIGNALS, lead="")) as process:
        assert process.stdout.readline() == "ready\n"
        send(process.pid, number)
        output, said = process.communicate()
    assert (process.returncode, output) == (125, f"{number.name}\n")
    assert said.endswith("program: exit status 3\n")


def test_killing_the_command_kills_the_program(start, write):
    with start(write(AWAITS_SIGNALS, lead="")) as process:
        assert process.stdout.readline() == "ready\n"
        process.kill()
        assert process.communicate(timeout=20)[0] == ""  # nothing holds its output open


def test_the_program_has_the_terminal(start, write):
    job = write("import os\nprint(*map(os.isatty, range(3)), input())", lead="")
    ours, theirs = pty.openpty()
    with start(job, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.write(ours, b"typed\n")
        assert process.wait(60) == 125
    time.sleep(0.1)
    shown = os.read(ours, 4096).decode()
    os.close(ours)
    os.close(theirs)
    assert "True True True typed" in shown
    assert "untestable: it compiled nothing" in shown


def test_a_block_says_what_it_left_out_however_it_ends(write, tmp_path):
    job = write(f"""{WEARS_OUT}
import relapse

def main(**options):
    with relapse.watch(raises=False, **options) as watch:
        for number in (0.0, 0.0, 1.0):
            step(torch.full((4,), number))
    print(watch.answer, watch.calls, watch.left_out > 0)

main()
main(every_call=True)
with relapse.watch():
    torch.cond(torch.tensor(True), torch.sin, torch.cos, (torch.ones(2),))
    step(torch.zeros(4))
    sys.exit(0)
""")
    done = subprocess.run([sys.executable, tmp_path / job], capture_output=True, text=True)
    assert done.stdout == "absent 3 True\npresent 3 False\n", done.stderr
    assert " compared of 3 calls" in done.stderr
    assert "left out 0 of 1 call\n" in done.stderr
