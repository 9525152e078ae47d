"""Does `relapse check` find a fault that is planted in a real model's training, and only then?

    python benchmarks/planted.py [--models A,B] [--device cuda] [--python PYTHON] [--jobs N]
    python benchmarks/planted.py --watch [--batch N] [--width N]

The interpreter under test needs transformers, timm and torchvision. Each model trains for four
steps, in float32 and under bfloat16 autocast: once healthy, and once with each fault. A model
written as llama+fsdp or llama+tp is sharded over two ranks, and llama+optimizer has its optimizer
compiled. PyTorch's own accuracy check gets the same runs. With --watch, 200 steps are timed with
`relapse.watch` and without.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import relapse
from relapse.process import environment, headers

TRAIN = Path(__file__).with_name("training") / "train.py"
MODELS = (
    "llama,bert,distilgpt2,vit,convnext,resnet,float8,mixtral,llama+optimizer,llama+fsdp,llama+tp"
)
PYTORCH_CHECK = {"TORCHDYNAMO_REPRO_AFTER": "aot", "TORCHDYNAMO_REPRO_LEVEL": "4"}


def faults_for(model, bf16, given):
    """A scaled result on each side, and one gross fault. Where they go follows from the seed."""
    chance = random.Random(f"{given.seed} {model} {bf16} {given.device}")
    factor = "1.05" if bf16 else "1.01"
    gross = ("mask", "backward") if bf16 else ("shift", chance.choice(("forward", "backward")))
    kinds = [(factor, "forward"), (factor, "backward"), gross]
    kinds += [(factor, "optimizer")] if model.endswith("+optimizer") else []
    return [None, *((kind, side, str(chance.randrange(100) / 100)) for kind, side in kinds)]


def timed(command, folder, env=None):
    """With empty caches, and the same precompiled header that Relapse has."""
    caches = environment.empty_caches(Path(tempfile.mkdtemp(dir=folder)))
    headers.lend(environment.cache_folder("toolchain"), Path(caches["TMPDIR"]))
    env = {**os.environ, **caches, **(env or {})}
    started = time.monotonic()
    done = subprocess.run(command, env=env, cwd=folder, capture_output=True, text=True)
    return done, time.monotonic() - started


def sharing(kernels):
    """For the runs that follow a model's timed ones. Kernels are filed by their content."""
    caches = {"TORCHINDUCTOR_CACHE_DIR": f"{kernels}/i", "TRITON_CACHE_DIR": f"{kernels}/t"}
    return caches | {"TORCHINDUCTOR_FX_GRAPH_CACHE": "0", "TORCHINDUCTOR_AUTOGRAD_CACHE": "0"}


def program_for(model, given):
    """What follows `python`, up to the job's own arguments, and the same for `relapse check`."""
    if not model.endswith(("+fsdp", "+tp")):
        return [TRAIN], [TRAIN, "--"]
    launcher = ["-m", "torch.distributed.run"]
    ranks = ["--standalone", f"--nproc-per-node={given.ranks}", TRAIN]
    return [*launcher, *ranks], [*launcher, "--", *ranks]


def has_effect(python, arguments, folder, shared):
    """A fault that leaves the trained weights as they are, bit for bit, does not count."""
    healthy = arguments[: arguments.index("--fault")]
    runs = (timed([*python, *own], folder, shared)[0] for own in (healthy, arguments))
    return len({json.loads(run.stdout.splitlines()[-1])["weights"] for run in runs}) > 1


def one_run(model, bf16, fault, kernels, given):
    """A healthy run is timed, and must be the first to use the folder `kernels`."""
    shared = sharing(kernels)
    name, _, way = model.partition("+")
    arguments = [name, f"--device={given.device}", f"--batch={given.batch}", *["--bf16"] * bf16]
    arguments += [f"--way={way}"] if way else []
    plainly, checked = program_for(model, given)
    python = [given.python, *plainly]
    with (
        tempfile.TemporaryDirectory() as folder,
        tempfile.TemporaryDirectory(dir="/dev/shm") as lasting,
    ):
        log = Path(lasting, "line")  # `check` would discard a write to any other place
        arguments += ["--fault", *fault, f"--spoiled={log}"] if fault else []
        check = [sys.executable, "-m", "relapse", "check", f"--python={given.python}"]
        check += [f"--env={name}={value}" for name, value in shared.items() if fault]
        done, seconds = timed([*check, "--json", "--timeout=900", *checked, *arguments], folder)
        found = json.loads(done.stdout)
        operator = (found["failure"] or {}).get("operator") or {}
        row = {"model": model, "bf16": bf16, "fault": fault, "answer": found["answer"]}
        row |= {"reason": found["reason"], "operator": operator, "check": seconds}
        if fault:
            row["planted"] = sorted({*log.read_text().splitlines()}) if log.exists() else None
            line = ":".join(map(str, operator.get("frame", ())[:2]))
            row["right_line"] = bool(line) and line in (row["planted"] or ())
            if fault[1] == "optimizer":  # which has no line of the user's
                row["right_line"] = "sqrt" in operator.get("name", "")
            if found["answer"] == "absent" and not has_effect(python, arguments, folder, shared):
                row["planted"] = None
        else:
            row["plain"] = timed([*python, *arguments], folder, shared)[1]
        if not given.alone:
            done, _ = timed([*python, *arguments], folder, shared | PYTORCH_CHECK)
            alarm = "AccuracyError" in done.stderr or "accuracy" in done.stderr[-2000:].lower()
            row["pytorch"] = (
                "alarm" if done.returncode and alarm else "crash" if done.returncode else "quiet"
            )
    print(json.dumps(row), file=sys.stderr, flush=True)
    return row


def runs_of(model, bf16, given):
    faults = faults_for(model, bf16, given)[: 1 if given.healthy else None]
    with tempfile.TemporaryDirectory() as kernels:
        return [one_run(model, bf16, fault, kernels, given) for fault in faults]


def summarise(rows):
    print(
        "| Runs | Count | Alarms | Cannot tell | Right line | PyTorch's alarms |\n"
        + "|---" * 6
        + "|"
    )
    groups = {}
    for row in (row for row in rows if not row["fault"] or row["planted"] is not None):
        kind = row["fault"][0] if row["fault"] else "healthy"
        groups.setdefault(f"{kind}, {'bf16' if row['bf16'] else 'float32'}", []).append(row)
    for name, own in groups.items():
        counts = [
            len(own),
            sum(row["answer"] == "present" for row in own),
            sum(row["answer"] == "untestable" for row in own),
            sum(row.get("right_line", 0) for row in own),
            sum(row.get("pytorch") == "alarm" for row in own),
        ]
        print(f"| {name} | {' | '.join(map(str, counts))} |")
    for row in (row for row in rows if "plain" in row):
        ratio = (
            f"{row['check']:.0f} s against {row['plain']:.0f} s: {row['check'] / row['plain']:.2f}"
        )
        print(f"{row['model']}{' in bf16' * row['bf16']}: check takes {ratio} times a plain run")


def cost_of_watching(model, bf16, given):
    arguments = [model, f"--device={given.device}", "--steps=200", *["--bf16"] * bf16]
    arguments += [f"--batch={given.batch}", f"--width={given.width}"]
    source = {
        "PYTHONPATH": os.pathsep.join(
            filter(None, (os.environ.get("PYTHONPATH"), str(Path(relapse.__file__).parents[1])))
        )
    }
    with tempfile.TemporaryDirectory() as folder:
        runs = [
            timed([given.python, TRAIN, *arguments, *flag], folder, source)[0]
            for flag in ([], ["--watch"])
        ]
    assert not any(run.returncode for run in runs), runs[1].stderr
    plain, watched = (json.loads(run.stdout.splitlines()[-1]) for run in runs)
    steps = plain["rest"] * 200 / 199
    print(
        f"{model}{' in bf16' * bf16}: 200 steps take {steps:.1f} s; replays add "
        f"{watched['replays']:.2f} s ({watched['replays'] / steps:.1%}); steps 2 to 200 take "
        f"{watched['rest'] / plain['rest']:.2f} times as long; the first step takes "
        f"{watched['first']:.0f} s against {plain['first']:.0f} s; "
        f"the last loss is {'the same' if plain['loss'] == watched['loss'] else 'not the same'}",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", default=MODELS)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--precisions", default="float32,bf16")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--healthy", action="store_true", help="plant no faults")
    parser.add_argument("--alone", action="store_true", help="leave out PyTorch's check")
    parser.add_argument("--watch", action="store_true")
    parser.add_argument("--batch", type=int, default=8)
    parser.add_argument("--width", type=int, default=128)
    given = parser.parse_args()
    jobs = [(m, p == "bf16") for m in given.models.split(",") for p in given.precisions.split(",")]
    with ThreadPoolExecutor(given.jobs) as pool:
        if given.watch:
            list(pool.map(lambda job: cost_of_watching(*job, given), jobs))
            return
        parts = pool.map(lambda job: runs_of(*job, given), jobs)
        summarise([row for part in parts for row in part])


if __name__ == "__main__":
    main()
