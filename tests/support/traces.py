"""Made-up traces, and a loop that hands them to `decide` as it asks for them."""

from dataclasses import dataclass, field, replace

from relapse.judge.decision import decide
from relapse.judge.options import Options
from relapse.judge.traces import CompiledRun, DisturbedRun, EagerRun, LockstepRun, Traces
from relapse.model.entries import Script
from relapse.model.failure import Difference, Failure
from relapse.model.outcome import Outcome
from relapse.model.program import Program
from relapse.model.trace import Call, End, Graph, Replayed, Trace, label_of

SCRIPT = Program.at(Script(path="job.py"), "job.py")
SEGFAULT, TIMEOUT = Failure("signal", "SIGSEGV"), Failure("timeout", "timeout")


def off(distance=1e4, **fields):
    """An output that is so many tolerances of float32 away from eager's."""
    plain = {"role": "output", "item": ("output",), "aspect": "value", "size": 8}
    told = {"expected": "1", "actual": "2", "distance": distance, "relative": distance * 1e-4}
    return Difference(**plain | told | fields)


def call(function, number, *differences, graph=None, **fields):
    ran = (graph or function,) if function else ()
    plain = {"compared": True, "values": 2, "ran": ran, "at": float(number)}
    return Call(
        kind="call" if function else "backward",
        label=label_of(function, number),
        function=function,
        differences=differences,
        **plain | fields,
    )


def run(*records, death=None, failure=None, compiled=False, ended_at=None):
    """A compiled run gets a record of each graph, before the call that first runs it."""
    written, seen = [], set()
    for record in records:
        if isinstance(record, Call) and compiled:
            new = [graph for graph in record.ran if graph not in seen]
            seen.update(new)
            written += (Graph(graph, record.label) for graph in new)
            record = replace(record, graphs=len(new))
        written.append(record)
    last = max((record.at for record in records if isinstance(record, Call)), default=0)
    ending = () if death else (End(failure=failure),)
    return Trace((*written, *ending), death, ended_at=ended_at or last + 1)


def compiled_run(*records, **how):
    return run(*records, compiled=True, **how)


def in_lockstep(*calls, skipped="", **how):
    """Each call has its graph replayed."""
    records = []
    for one in calls:
        graphs = (sum(map(ord, graph)) for graph in one.ran)
        records += (*(Replayed(graph=n, call=one, values=1, skipped=skipped) for n in graphs), one)
    return compiled_run(*records, **how)


@dataclass(frozen=True)
class World:
    """What each kind of run would do. One that is left out does what the eager run does."""

    eager: Trace
    compiled: Trace
    disturbed: Trace | None = None  # with other random numbers
    rounded: Trace | None = None  # with the same ones, and its last bits moved
    repeated: Trace | None = None  # with nothing changed
    lockstep: Trace | None = None
    recorded_anew: "World | None" = None  # once the eager run is told which calls to record
    asked: list = field(default_factory=list)

    def trace_of(self, run):
        eager = run if isinstance(run, EagerRun) else run.against
        if eager.wanted and self.recorded_anew:
            return self.recorded_anew.trace_of(run)
        if isinstance(run, DisturbedRun):
            how = run.disturbance
            given = (
                self.disturbed if how.redraw else self.rounded if how.rounding else self.repeated
            )
            return given or self.eager
        if isinstance(run, LockstepRun):
            return self.lockstep or in_lockstep(*self.eager.all(Call))
        return self.compiled if isinstance(run, CompiledRun) else self.eager

    def decided(self, program=SCRIPT, **options):
        traces = Traces()
        while not isinstance(step := decide(program, Options(**options), traces), Outcome):
            assert step not in traces.made and len(traces.made) < 60
            self.asked.append(step)
            traces = traces.adding(step, self.trace_of(step))
        return step
