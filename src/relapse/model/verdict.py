"""This module gives an outcome its verdict, by what the case declares."""

from enum import Enum

from relapse.model.machine import Machine
from relapse.model.outcome import Outcome, State
from relapse.model.program import Program
from relapse.model.versions import Status


class Verdict(str, Enum):
    PASS = "pass"
    FIXED = "fixed"  # passes where it is declared broken
    KNOWN = "known"  # fails with its signature, as declared
    REGRESSED = "regressed"  # fails with its signature where it is declared good
    CHANGED = "changed"  # fails in another way
    INVALID = "invalid"  # eager or a control failed, nothing was compiled, or the harness broke
    SKIPPED = "skipped"  # the machine lacks something, or cannot show the bug

    @property
    def red(self) -> bool:
        return self in (Verdict.REGRESSED, Verdict.CHANGED, Verdict.INVALID)

    @property
    def passed(self) -> bool:
        return self in (Verdict.PASS, Verdict.FIXED)

    @property
    def shows_bug(self) -> bool:
        return self in (Verdict.KNOWN, Verdict.REGRESSED)


#                    passes         fails with its signature
_TABLE = {
    Status.BROKEN: (Verdict.FIXED, Verdict.KNOWN),
    Status.GOOD: (Verdict.PASS, Verdict.REGRESSED),
    Status.UNKNOWN: (Verdict.PASS, Verdict.KNOWN),
}


def verdict_of(program: Program, outcome: Outcome, machine: Machine) -> tuple[Verdict, str]:
    """Returns the verdict, and the reason for it in one line."""
    variant, failure = program.variant, outcome.failure
    if outcome.state is State.SKIPPED:
        return Verdict.SKIPPED, outcome.reason
    if variant is None:  # nothing is declared, so neither answer is news
        verdicts = {State.PASSES: Verdict.PASS, State.BUG: Verdict.KNOWN}
        return verdicts.get(outcome.state, Verdict.INVALID), outcome.reason
    if failure and outcome.state is State.EAGER_FAILS and variant.role == "eager":
        return Verdict.INVALID, f"the eager variant failed: {failure}"
    if outcome.state not in (State.PASSES, State.BUG, State.FAILS):
        return Verdict.INVALID, outcome.reason

    declared = variant.case.declared
    retried = declared.flaky and variant.role != "eager"
    clean = f"not seen in {outcome.tries} tries" if retried else ""
    if variant.role != "compiled":
        if failure:
            return Verdict.INVALID, f"the control variant failed: {failure}"
        return Verdict.PASS, clean
    status = declared.status(machine, variant.device)
    on_pass, on_signature = _TABLE[status]
    if failure is None:
        is_emulated = machine.is_emulated and variant.device == "cuda"
        if is_emulated and not declared.counts_under_emulation and status is not Status.GOOD:
            return Verdict.SKIPPED, "it passes under emulation, which is not known to show this bug"
        return on_pass, clean
    reason = f"{failure} (on try {outcome.tries})" if retried else str(failure)
    broken = status is Status.BROKEN
    signatures = declared.signatures_on(machine.version) if broken else declared.signatures
    if any(signature.matches(failure) for signature in signatures):
        return on_signature, reason
    return Verdict.CHANGED, reason
