"""This module says what an outcome is worth when the GPU was emulated."""

import re
from dataclasses import replace

from relapse.judge.options import Options
from relapse.judge.traces import EagerRun, Traces
from relapse.model.machine import Machine
from relapse.model.outcome import Outcome, State
from relapse.model.program import Program
from relapse.model.trace import Emulated, Unemulated

_NO_GPU = "the GPU was emulated, so no race, CUDA graph or library of NVIDIA's was tested"
_LACKS_TOOLKIT = re.compile(
    r"fatal error: (cu|nv|crt/)\S*: No such file|cannot find -l(cu|nv)|No such file.*\bnvcc\b"
)


def why_left_out(program: Program, machine: Machine, options: Options) -> str | None:
    """Gives the reason to skip a case whose bug emulation has never shown."""
    variant = program.variant
    if not (machine.is_emulated and variant and variant.device == "cuda") or options.emulate_all:
        return None
    declared = variant.case.declared
    if declared.counts_under_emulation:
        return None
    why = declared.cuda.not_emulated if declared.cuda else ""
    return f"needs a real GPU: {why or 'emulation has not shown this bug where a GPU did'}"


def spoilt(traces: Traces) -> Outcome | None:
    """Ends a judgement in which the emulation gave up, whatever the program made of that."""
    for trace in traces.made.values():
        for gap in (gap for gap in trace.all(Unemulated) if gap.spoils_run):
            return Outcome(State.SKIPPED, f"it cannot be emulated: {gap.what}", trace=trace)
    return None


def qualified(outcome: Outcome, program: Program, traces: Traces) -> Outcome:
    """Takes back what only a real GPU could have shown."""
    trace, failure = outcome.trace, outcome.failure
    if not trace.all(Emulated):
        return outcome
    if failure and failure.kind == "timeout":
        reason = "the emulation outlasted the time limit, which a GPU need not; raise --timeout"
        return Outcome(State.VOID, reason, tries=outcome.tries, trace=trace)
    if failure and _LACKS_TOOLKIT.search(failure.message):
        reason = f"it cannot be emulated: it needs more of the CUDA toolkit ({failure})"
        return Outcome(State.SKIPPED, reason, trace=trace)
    eager = (made for run, made in traces.made.items() if isinstance(run, EagerRun))
    gaps = (gap for one in (trace, *eager) for gap in one.all(Unemulated))
    left_out = tuple(dict.fromkeys(gap.what for gap in gaps))
    # A case is run only if its bug is known to show without what is left out.
    if left_out and outcome.state is State.PASSES and not program.variant:
        reason = f"it agrees with eager under emulation, but {left_out[0]}"
        return replace(outcome, state=State.UNPROVEN, reason=reason)
    if outcome.state is State.PASSES and outcome.reason:
        outcome = replace(outcome, reason=f"{outcome.reason}, on an emulated GPU")
    return replace(outcome, notes=(*outcome.notes, *left_out, _NO_GPU))
