"""What an emulated GPU's results may and may not say. None of these tests starts a process."""

from dataclasses import replace
from pathlib import Path

import pytest

from relapse import CudaRange, Raises, Releases, regression
from relapse.judge import emulated
from relapse.judge.decision import decide
from relapse.judge.options import Options
from relapse.judge.traces import CompiledRun, EagerRun, Traces
from relapse.model.case import Case, Variant
from relapse.model.errors import RelapseError
from relapse.model.failure import Failure
from relapse.model.machine import Gpu, Machine, emulating
from relapse.model.outcome import Answer, Outcome, State
from relapse.model.program import Program
from relapse.model.ranges import on_cuda_in_words
from relapse.model.results import JUDGE, Result, Results, Run
from relapse.model.trace import Emulated, Unemulated
from relapse.model.verdict import Verdict, verdict_of
from relapse.storage import results as store
from relapse.workflows.diff.comparing import compare
from relapse.workflows.matrix.grid import grid_of
from support.traces import SCRIPT, SEGFAULT, TIMEOUT, call, compiled_run, run

BUG = Failure("exception", "KeyError", "lost")
EMULATED = CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0")


def machine(torch, *, is_emulated=False):
    name = "NVIDIA H100 (emulated)" if is_emulated else "NVIDIA H100"
    return Machine(torch=torch, triton="3.6.0", gpu=Gpu(name, "9.0", 132, 79))


def program(cuda, fixed_in="2.14.1", device="cuda"):
    declared = regression(
        issue=1,
        layer="inductor",
        devices=("cpu", "cuda"),
        fails=Raises("KeyError", "lost"),
        broken=Releases(fixed_in=fixed_in),
        cuda=cuda,
        controls={},
    )
    where = {"module": Path("test_a_1.py"), "repro": Path("a_1.py"), "area": "inductor"}
    case = Case(declared=declared, form="test_a", title="A bug.", link="", **where)
    return Program.of(Variant(case, device, "compiled"))


def verdict(program, machine, failure):
    return verdict_of(
        program, Outcome(State.BUG if failure else State.PASSES, "", failure), machine
    )[0]


@pytest.mark.parametrize(
    ("cuda", "fixed_in", "is_emulated", "expected"),
    [
        (EMULATED, "2.14.1", False, Verdict.KNOWN),
        (EMULATED, "2.14.1", True, Verdict.REGRESSED),
        (replace(EMULATED, gpu=("2.11.0", "2.15.0")), "2.14.1", False, Verdict.REGRESSED),
        (CudaRange("report", gpu="2.11.0"), "2.14.1", False, Verdict.KNOWN),
        (CudaRange("cpu", gpu="2.11.0"), "2.10.0", False, Verdict.REGRESSED),
        (None, "2.14.1", False, Verdict.REGRESSED),
    ],
)
def test_a_failure_has_regressed_only_where_such_a_machine_saw_the_fix(
    cuda, fixed_in, is_emulated, expected
):
    latest = machine("2.16.0", is_emulated=is_emulated)
    assert verdict(program(cuda, fixed_in), latest, BUG) is expected


def test_a_range_of_cudas_own_leaves_the_cpus_alone():
    own, latest = replace(EMULATED, broken=Releases()), machine("2.16.0", is_emulated=True)
    assert verdict(program(own), latest, BUG) is Verdict.KNOWN
    assert verdict(program(own, device="cpu"), latest, BUG) is Verdict.REGRESSED


def test_a_case_that_emulation_never_showed_is_skipped_and_never_fixed():
    racy = program(CudaRange("report", gpu="2.11.0", not_emulated="it is a race"))
    here = machine("2.11.0", is_emulated=True)
    assert emulated.why_left_out(racy, here, Options()) == "needs a real GPU: it is a race"
    assert emulated.why_left_out(program(None), here, Options())
    assert emulated.why_left_out(racy, here, Options(emulate_all=True)) is None
    assert emulated.why_left_out(racy, machine("2.11.0"), Options()) is None
    assert emulated.why_left_out(program(EMULATED), here, Options()) is None
    assert verdict(racy, here, None) is Verdict.SKIPPED


@pytest.mark.parametrize(
    ("cuda", "fixed_in", "words"),
    [
        (EMULATED, "2.14.1", "passes under emulation from 2.14.1 (emulated;"),
        (EMULATED, None, "still fails under emulation on 2.16.0"),
        (CudaRange("cpu", gpu="2.11.0"), "2.14.1", "passes on the CPU from 2.14.1"),
        (CudaRange("report"), "2.14.1", "(taken from the report; no GPU has run it)"),
        (CudaRange("measured", gpu="2.11.0"), None, "(measured; a GPU ran only 2.11.0)"),
    ],
)
def test_a_range_says_no_more_than_was_run(cuda, fixed_in, words):
    said = on_cuda_in_words(program(cuda, fixed_in).variant.case.declared)
    assert words in said
    assert "fixed in" not in said


@pytest.mark.parametrize(
    "fields",
    [{"source": "guessed"}, {"source": "emulated"}, {"source": "cpu", "emulated_to": "2.16.0"}],
)
def test_a_range_whose_source_makes_no_sense_is_refused(fields):
    with pytest.raises(RelapseError):
        CudaRange(**fields)


def answer(*gaps, death=None):
    calls = () if death else (call("f", 1),)
    eager = run(Emulated(), call("f", 1))
    compiled = compiled_run(Emulated(), *gaps, *calls, death=death, ended_at=300 if death else None)
    return decide(SCRIPT, Options(), Traces({EagerRun(): eager, CompiledRun(): compiled})).answer


def test_what_was_left_out_takes_back_a_pass_but_not_a_failure():
    graphs = Unemulated("no CUDA graphs", spoils_run=False)
    assert answer() is Answer.ABSENT
    assert answer(graphs) is Answer.UNTESTABLE
    assert answer(graphs, death=SEGFAULT) is Answer.PRESENT


def test_what_was_left_out_of_the_eager_run_takes_back_a_pass_too():
    eager = run(Emulated(), Unemulated("the CPU refused", spoils_run=False), call("f", 1))
    traces = Traces({EagerRun(): eager, CompiledRun(): compiled_run(Emulated(), call("f", 1))})
    assert "the CPU refused" in decide(SCRIPT, Options(), traces).reason


def test_a_fault_or_the_slowness_of_the_emulation_is_never_the_compilers():
    assert answer(Unemulated("it broke", spoils_run=True), death=SEGFAULT) is Answer.UNTESTABLE
    assert answer(death=TIMEOUT) is Answer.UNTESTABLE


def test_emulated_results_are_kept_apart_from_a_gpus(tmp_path):
    test = program(EMULATED)
    known = Result(
        subject=test.subject.id,
        variant="cuda-compiled",
        device="cuda",
        role="compiled",
        verdict=Verdict.KNOWN,
        failure=BUG,
        judge=JUDGE,
    )
    real = Run(machine=machine("2.11.0"), date="2026-01-01T00:00:00+00:00", results=(known,))
    other = Run(
        machine=machine("2.11.0", is_emulated=True),
        date="2026-01-02T00:00:00+00:00",
        results=(replace(known, verdict=Verdict.FIXED, failure=None),),
        env=emulating({}),
    )
    results = Results({test.subject.id: test.subject}, (real, other))
    assert [c.label for c in grid_of(results).columns] == ["2.11.0 cuda", "2.11.0 cuda emulated"]
    store.write(file := tmp_path / "both.json", results)
    sides = compare(f"{file}:2.11.0", f"{file}:2.11.0+emulated")
    assert (sides.before.machine, sides.after.machine) == (real.machine, other.machine)
