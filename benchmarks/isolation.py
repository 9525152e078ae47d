"""What isolation costs: the same tests under Relapse, a new Python for each, and one process.

    python benchmarks/isolation.py [--device cuda] [--workers N] [--every K]

Each way has the same number of workers, counts its own start-up, and begins with empty caches but
for the precompiled headers, which are built beforehand.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from relapse import Hang, Signal
from relapse.storage import results as store
from relapse.workflows import suite

HERE = Path(__file__).parent
ONE_KERNEL = "import torch; torch.compile(lambda x: x.sin() + 1)(torch.zeros(16))"


def chosen_cases(device, every):
    """Every K-th of the forms that are quick, and that leave a shared process fit for the next."""

    def survivable(case):
        declared = case.declared
        deadly = any(isinstance(signature, (Hang, Signal)) for signature in declared.signatures)
        faults_gpu = any(
            word in repr(declared.signatures) for word in ("illegal", "captur", "device-side")
        )
        corrupts = declared.issue == 181512  # its crash leaves torch's dispatcher unusable
        once = case.area == "distributed"  # a process has one default group
        return not (deadly or faults_gpu or corrupts or once or declared.slow or declared.flaky)

    on_device = (case for case in suite.load() if any(v.device == device for v in case.variants()))
    return list(filter(survivable, on_device))[::every]


def under_relapse(tests, workers, scratch):
    results = scratch / "results.json"
    command = [sys.executable, "-m", "pytest", "-q", f"-n{workers}", f"--relapse-json={results}"]
    ids = [f"{v.case.module}::{v.case.form}[{v.name}]" for v in tests]
    env = {**os.environ, "RELAPSE_CACHE": str(scratch / "cache")}
    subprocess.run([*command, *ids], env=env, check=True, stdout=sys.stderr)
    return {r.id: r.verdict for run in store.read(results).runs for r in run.results}


def without_relapse(batches, workers, scratch):
    """One plain Python for each batch. Returns whether each test passed."""

    def run(batch):
        caches = Path(tempfile.mkdtemp(dir=scratch))
        env = {
            **os.environ,
            "TMPDIR": str(scratch / "tmp"),  # where Inductor keeps its header
            "TORCHINDUCTOR_CACHE_DIR": str(caches / "inductor"),
            "TRITON_CACHE_DIR": str(caches / "triton"),
            "TORCHINDUCTOR_COMPILE_THREADS": "1",
        }
        names = [f"{v.case.module}::{v.case.form}::{v.name}" for v in batch]
        command = [sys.executable, HERE / "unisolated.py", caches / "passed", *names]
        subprocess.run(command, env=env, check=True, stderr=subprocess.DEVNULL)
        passed = (caches / "passed").read_text().split()
        return {v.id: word == "True" for v, word in zip(batch, passed, strict=True)}

    with ThreadPoolExecutor(workers) as pool:
        return {test: passed for part in pool.map(run, batches) for test, passed in part.items()}


def build_headers(tests, device, workers, scratch):
    """AOTInductor and the C++ wrapper have headers of their own, and a CUDA test needs no other."""
    wrapped = [
        v
        for v in tests
        if v.role == "compiled" and re.search("aoti_|cpp_wrapper", v.case.repro.read_text())
    ]
    with ThreadPoolExecutor() as pool:
        plain = pool.submit(without_relapse, [[v] for v in wrapped], workers, scratch)
        if device == "cpu":
            env = {**os.environ, "TMPDIR": str(scratch / "tmp")}
            subprocess.run([sys.executable, "-c", ONE_KERNEL], env=env, check=True)
        under_relapse([tests[0], *wrapped], 0, scratch)
        plain.result()
    if device == "cpu":  # where the other ways must probe the C++ compiler, so must Relapse
        for probe in (scratch / "cache" / "toolchain").glob("*.works"):
            probe.unlink()


def timed(way, *arguments):
    started = time.monotonic()
    return way(*arguments), time.monotonic() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--every", type=int, default=1, help="take every K-th case")
    given = parser.parse_args()
    workers = given.workers

    cases = chosen_cases(given.device, given.every)
    tests = [v for case in cases for v in case.variants() if v.device == given.device]
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        (scratch / "tmp").mkdir()
        build_headers(tests, given.device, workers, scratch)
        verdicts, ours = timed(under_relapse, tests, workers, scratch)
        tests = [v for v in tests if verdicts[v.id].value != "skipped"]
        print(f"{len(tests)} tests of {len(cases)} cases on {given.device}, {workers} workers")
        print(f"Relapse: {ours:.1f} s", flush=True)

        shares = [[v for v in tests if v.case in cases[i::workers]] for i in range(workers)]
        for way, batches in (("a Python per test", [[v] for v in tests]), ("one process", shares)):
            passed, seconds = timed(without_relapse, batches, workers, scratch)
            unlike = [test for test in passed if passed[test] != verdicts[test].passed]
            print(f"{way}: {seconds:.1f} s, {seconds / ours:.2f} times Relapse's")
            print(f"  outcomes unlike Relapse's: {', '.join(unlike) or 'none'}", flush=True)


if __name__ == "__main__":
    main()
