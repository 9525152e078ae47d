"""`relapse minimize` beside PyTorch's minifier, and beside a new Python for each candidate.

    python benchmarks/minimize.py [SCRIPT ...] [--jobs N] [--cap CPU_SECONDS] [--sample N]

The new Pythons run an even sample of the very candidates that Relapse tried, once each, with
caches that they share. Relapse's time includes its start-up and its final confirmation.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import psutil

from relapse.judge.bench import Bench
from relapse.judge.options import Options
from relapse.judge.pool import Pool
from relapse.process import environment, headers
from relapse.source.layout import count_lines
from relapse.workflows.minimize.candidates import Candidates
from relapse.workflows.minimize.session import Minimizer
from relapse.workflows.shared import targets

HERE = Path(__file__).parent
SCRIPTS = [
    HERE / "scripts" / f"{name}.py" for name in ("segfault", "stale_guard", "wrong_gradient")
]


@contextmanager
def timed():
    def now():
        used = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return time.monotonic(), sum(usage.ru_utime + usage.ru_stime for usage in used)

    spent, before = SimpleNamespace(), now()
    yield spent
    spent.wall, spent.cpu = (end - start for start, end in zip(before, now(), strict=True))


def plain_environment(folder):
    """Empty caches but for the precompiled header, which Relapse's runs have too."""
    caches = environment.empty_caches(folder)
    headers.lend(environment.cache_folder("toolchain"), Path(caches["TMPDIR"]))
    return {**environment.inherited(), **caches}


def with_relapse(script, jobs):
    with timed() as spent, Pool(jobs=jobs) as pool:
        candidates = Candidates(Bench(pool, Options(limit=None)), script.parent)
        minimizer = Minimizer(candidates, lambda line: print(line, file=sys.stderr), lambda _: None)
        outcome = minimizer.run(targets.script(script), budget=3600)
    print(outcome.text, file=sys.stderr)
    return outcome, candidates.tried, spent


def with_new_pythons(candidates, jobs, folder):
    env = plain_environment(folder)

    def run(numbered):
        path = folder / f"candidate_{numbered[0]}.py"
        path.write_text(numbered[1])
        subprocess.run([sys.executable, path], env=env, cwd=folder, capture_output=True)

    with timed() as spent, ThreadPoolExecutor(jobs) as pool:
        list(pool.map(run, enumerate(candidates)))
    return spent


def run_capped(script, env, folder, allowance):
    """Its exit status, or None if it and its children used up `allowance.cpu` seconds."""
    quiet = subprocess.DEVNULL
    process = psutil.Popen(
        [sys.executable, script], env=env, cwd=folder, stdout=quiet, stderr=quiet
    )
    used = 0
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            used = sum(sum(member.cpu_times()[:4]) for member in family)
            for member in family if used > allowance.cpu else ():
                member.terminate()
        time.sleep(0.2)
    allowance.cpu -= used
    return process.returncode if allowance.cpu > 0 else None


def with_minifier(script, after, silent, cap, folder):
    """Its three steps: write a launcher, run that, and run the repro that it leaves."""
    env, allowance = plain_environment(folder), SimpleNamespace(cpu=cap)
    settings = {"TORCHDYNAMO_REPRO_AFTER": after, "TORCHDYNAMO_REPRO_LEVEL": "4" if silent else "2"}
    run_capped(script, env | settings, folder, allowance)
    launcher = next(folder.rglob("minifier_launcher.py"), None)
    if launcher and allowance.cpu > 0:
        run_capped(launcher, env, folder, allowance)
    if allowance.cpu <= 0:
        return f"not done in {cap:g} CPU s"
    repro = next(folder.rglob("repro.py"), None)
    if repro is None:
        return "wrote no repro" if launcher else "saw no bug"
    status = run_capped(repro, env, folder, SimpleNamespace(cpu=cap))
    return f"{count_lines(repro.read_text())} lines, {'fails' if status else 'does not fail'}"


def measure(script, options, scratch):
    outcome, candidates, ours = with_relapse(script, options.jobs)
    step = len(candidates) / options.sample
    sample = [candidates[int((index + 0.5) * step)] for index in range(options.sample)]
    theirs = with_new_pythons(sample, options.jobs, scratch / "pythons")
    silent = outcome.failure.kind == "mismatch"
    minified = [
        with_minifier(script, after, silent, options.cap, scratch / after)
        for after in ("dynamo", "aot")
    ]
    return (
        script.name,
        f"{count_lines(script.read_text())} to {count_lines(outcome.text)}",
        "yes" if outcome.confirmed else "no",
        len(candidates),
        f"{ours.wall:.0f} ({ours.cpu:.0f})",
        f"{len(candidates) / ours.wall:.2f}",
        f"{len(sample) / theirs.wall:.2f}",
        f"{step * theirs.wall / ours.wall:.1f} ({step * theirs.cpu / ours.cpu:.1f})",
        *minified,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("scripts", nargs="*", type=Path, default=SCRIPTS)
    parser.add_argument("--jobs", type=int, default=min(os.cpu_count(), 4))
    parser.add_argument("--cap", type=float, default=120, help="CPU seconds for each minifier run")
    parser.add_argument("--sample", type=int, default=8, help="candidates to run in new Pythons")
    options = parser.parse_args()
    columns = (
        *("Script", "Lines", "Confirmed", "Candidates", "Seconds (CPU)", "A second"),
        *("In new Pythons", "Ratio (by CPU)", "Minifier after Dynamo", "Minifier after AOT"),
    )
    print("|", " | ".join(columns), "|\n" + "|---" * len(columns) + "|")
    for script in options.scripts:
        with tempfile.TemporaryDirectory() as scratch:
            row = measure(script.resolve(), options, Path(scratch))
        print("|", " | ".join(map(str, row)), "|", flush=True)


if __name__ == "__main__":
    main()
