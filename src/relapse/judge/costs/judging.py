"""This module judges what a program costs on one build: by --cost, or by a case's claims."""

from collections.abc import Sequence
from dataclasses import replace

from relapse.judge.costs.turns import Gauge, gauge_for, take_turns
from relapse.judge.options import Options
from relapse.model.claims import CostsAtMost
from relapse.model.costs.limits import Limit
from relapse.model.costs.measurements import Measurement
from relapse.model.entries import Repro
from relapse.model.failure import Failure
from relapse.model.outcome import Outcome, State
from relapse.model.program import Program
from relapse.model.trace import Trace
from relapse.process.runner import Runner

_NOT_COMPARED = "no value was compared with eager's; without --cost, they are"
_TOO_NOISY = "Use a quieter machine, or allow more rounds with --attempts"


def judge_costs(program: Program, runner: Runner, options: Options) -> Outcome:
    """Measures each cost in `options`. One that is over its limit is the bug."""
    measured = []
    with gauge_for(program, runner, options) as gauge:
        for limit in options.costs:
            measured.append(_against(limit, gauge))
            if gauge.latest.failure:  # the next run would fail too
                break
    return outcome_of(options.costs, measured, gauge.latest)


def _against(limit: Limit, gauge: Gauge) -> Measurement:
    def enough(measured: Sequence[Measurement]) -> bool:
        if limit.amount is None:
            return measured[0].has_interval
        return measured[0].is_over(limit.amount) is not None

    return take_turns(limit.cost, [gauge], enough)[0]


def outcome_of(limits: Sequence[Limit], measured: Sequence[Measurement], trace: Trace) -> Outcome:
    """Says what the measurements amount to. A cost that is over its limit outweighs any doubt."""
    over, doubts, within = [], [], []
    for limit, one in zip(limits, measured, strict=False):
        figure = f"{limit.cost.value} is {one}"
        if not one.samples:
            doubts.append(figure)
        elif limit.amount is None:
            within.append(figure)
        elif (is_over := one.is_over(limit.amount)) is None:
            near = f"too near {limit.cost.spell(limit.amount)} for its noise"
            doubts.append(f"cannot tell: {figure}, which is {near}. {_TOO_NOISY}")
        elif is_over:
            message = f"{one}, over the limit of {limit.cost.spell(limit.amount)}"
            backends = {str(given.get("backend") or "inductor") for given in trace.compile_options}
            over.append(Failure("cost", limit.cost.value, message, ", ".join(sorted(backends))))
        else:
            within.append(f"{figure}, within {limit.cost.spell(limit.amount)}")
    if over:
        outcome = Outcome(State.BUG, "; ".join(map(str, over)), over[0])
    elif doubts:
        outcome = Outcome(
            State.FAILS if trace.failure else State.UNPROVEN, doubts[0], trace.failure
        )
    else:
        outcome = Outcome(State.PASSES, "; ".join(within))
    notes = dict.fromkeys((*(note for one in measured for note in one.notes), _NOT_COMPARED))
    return replace(
        outcome,
        tries=1,
        notes=tuple(notes),
        limits=tuple(limits),
        measured=tuple(measured),
        trace=trace,
    )


def with_claims(outcome: Outcome, program: Program, runner: Runner, options: Options) -> Outcome:
    """Tests a case's claims of cost, once it is known to agree with eager."""
    for claim, baseline in program.cost_claims if outcome.state is State.PASSES else ():
        other = program
        if baseline and isinstance(program.entry, Repro):
            entry = replace(program.entry, keywords=baseline.arguments)
            settings = replace(program.settings, compile=baseline.compile)
            other = replace(program, entry=entry, settings=settings)
        # A case's --attempts are its tries, and no count of rounds.
        quiet = replace(options.quiet, attempts=None)
        with gauge_for(other, runner, quiet) as base, gauge_for(program, runner, quiet) as own:
            measured = _measure(claim, base if baseline else base.in_eager(), own)
        outcome = _of_claim(outcome, program, options, claim, measured)
        if outcome.state is not State.PASSES:
            break
    return outcome


def _measure(claim: CostsAtMost, base: Gauge, own: Gauge) -> list[Measurement]:
    return take_turns(claim.measures, [base, own], lambda both: claim.holds_for(*both) is not None)


def _of_claim(
    outcome: Outcome,
    program: Program,
    options: Options,
    claim: CostsAtMost,
    measured: Sequence[Measurement],
) -> Outcome:
    base, own = measured
    for one in (one for one in measured if not one.samples):
        return replace(outcome, state=State.VOID, reason=f"its {claim.cost} is {one}")
    figures = f"{claim.cost} is {own}, against {base} for {claim.of}"
    if (holds := claim.holds_for(base, own)) is None:
        return replace(outcome, state=State.SKIPPED, reason=f"it is too noisy to tell: {figures}")
    if holds:
        return outcome
    failure = Failure("claim", claim.says, figures)
    if options.counts(program, failure):
        return replace(outcome, state=State.BUG, reason=f"{failure}: {figures}", failure=failure)
    reason = f"it fails with another signature: {failure}"
    return replace(outcome, state=State.FAILS, reason=reason, failure=failure)
