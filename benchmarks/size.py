"""What `check` and `watch` cost on a large model, beside a plain run. It needs a GPU.

    python benchmarks/size.py [--ways plain,check,watch] [--faulty] [-- ARGUMENTS_OF_LARGE_PY]

The runs follow one another, each with empty caches. The GPU's memory is the most that torch
reserved in any run. The host's memory and the disk are read five times a second.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from relapse.judge.pool import Pool
from relapse.process import environment

JOB = Path(__file__).with_name("training") / "large.py"


def host_memory(process):
    """The processes' private memory, and the most that one of them shares."""
    private, shared = 0, 0
    with suppress(psutil.Error):
        for member in (process, *process.children(recursive=True)):
            memory = member.memory_info()
            private, shared = private + memory.rss - memory.shared, max(shared, memory.shared)
    return private + shared


def disk(folder):
    sizes = []
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                sizes.append(Path(parent, name).lstat().st_size)
    return sum(sizes)


def measure(command):
    with (
        tempfile.TemporaryDirectory() as folder,
        tempfile.TemporaryFile("w+") as said,
        tempfile.NamedTemporaryFile("r", dir="/dev/shm") as peaks,  # where `check` keeps a write
    ):
        command = [*command, f"--peaks={peaks.name}"]
        env = {**os.environ, **environment.empty_caches(Path(folder))}
        started, host, stored = time.monotonic(), 0, 0
        process = psutil.Popen(command, env=env, stdout=said, stderr=subprocess.STDOUT)
        while process.poll() is None:
            host, stored = max(host, host_memory(process)), max(stored, disk(folder))
            time.sleep(0.2)
        seconds = time.monotonic() - started
        on_gpu = max(map(int, peaks.read().split()), default=0)
        said.seek(0)
        print(said.read()[-3000:], file=sys.stderr, flush=True)
    return process.returncode, seconds, [peak / 2**30 for peak in (on_gpu, host, stored)]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--ways", default="plain,check,watch")
    parser.add_argument("--faulty", action="store_true", help="check it with a 5%% fault too")
    parser.add_argument("arguments", nargs="*")
    given = parser.parse_args()
    runs = [(way, []) for way in given.ways.split(",")]
    runs += [("check", ["--fault", "1.05", "forward", "0.5"])] if given.faulty else []
    # The first run on a build probes the C++ compiler, which later ones remember.
    with Pool() as pool:
        print(pool.machine, flush=True)
    print("| Run | Exit code | Time | GPU memory | Host memory | Disk |\n" + "|---" * 6 + "|")
    for way, fault in runs:
        lead = [JOB] if way == "plain" else ["-m", "relapse", way, JOB, "--"]
        status, seconds, peaks = measure([sys.executable, *lead, *given.arguments, *fault])
        name = f"{way}, with a fault" if fault else way
        row = [name, str(status), f"{seconds:.0f} s", *(f"{p:.1f} GiB" for p in peaks)]
        print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
