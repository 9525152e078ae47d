"""Made-up stored results."""

from relapse.model.failure import Failure
from relapse.model.machine import Machine
from relapse.model.program import Subject
from relapse.model.results import JUDGE, Result, Results, Run
from relapse.model.verdict import Verdict

CRASH = Failure("exception", "KeyError", "the bug")
WRONG = Failure("mismatch", "value", "result: 1 of 2 values differ", "result")


def result(name, verdict="pass", failure=None, variant="cpu-compiled", **fields):
    if verdict in ("known", "regressed", "changed"):
        failure = failure or CRASH
    return Result(
        subject=f"made_up/{name}::test_it",
        variant=variant,
        device=variant.split("-")[0],
        role=variant.split("-")[1],
        verdict=Verdict(verdict),
        failure=failure,
        **{"judge": JUDGE, "reason": str(failure or ""), **fields},
    )


def run(torch, *results, cpu="AVX2", gpu=None, date="2026-01-01", **fields):
    return Run(machine=Machine(torch=torch, cpu=cpu, gpu=gpu), date=date, results=results, **fields)


def stored(*runs, title="A made-up bug.", link="https://example.org/1"):
    names = sorted({result.subject for run in runs for result in run.results})
    described = {"title": title, "link": link, "area": "made_up", "layer": "dynamo"}
    return Results({name: Subject(id=name, **described) for name in names}, runs)
