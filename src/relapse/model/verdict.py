"""From what a variant did, and what its case declares, to a verdict."""

from dataclasses import dataclass
from enum import Enum

from relapse.model.case import Case, Variant
from relapse.model.failure import Failure
from relapse.model.machine import Machine
from relapse.model.versions import Status


class Verdict(str, Enum):
    PASS = "pass"
    FIXED = "fixed"  # passes where it is declared broken
    KNOWN = "known"  # fails with its signature, as declared
    REGRESSED = "regressed"  # fails with its signature where it is declared good
    CHANGED = "changed"  # fails in another way
    INVALID = "invalid"  # eager or a control failed, nothing was compiled, or the harness broke
    SKIPPED = "skipped"  # the machine lacks something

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


@dataclass(frozen=True, kw_only=True)
class Observation:
    """What a variant did on a build, before any declared range is consulted."""

    failure: Failure | None = None
    invalid: str = ""  # why the run proves nothing
    skipped: str = ""
    tries: int = 0
    output: str = ""


def judge(variant: Variant, seen: Observation, machine: Machine) -> tuple[Verdict, str]:
    """The verdict, and the reason for it in one line."""
    declared, failure = variant.case.declared, seen.failure
    if seen.skipped:
        return Verdict.SKIPPED, seen.skipped
    if seen.invalid:
        return Verdict.INVALID, seen.invalid
    clean = f"not seen in {seen.tries} tries" if declared.flaky and variant.role != "eager" else ""
    if variant.role != "compiled":
        if failure:
            return Verdict.INVALID, f"the {variant.role} variant failed: {failure}"
        return Verdict.PASS, clean

    status = declared.status(machine, variant.device)
    on_pass, on_signature = _TABLE[status]
    if failure is None:
        return on_pass, clean
    reason = f"{failure} (on try {seen.tries})" if declared.flaky else str(failure)
    broken = status is Status.BROKEN
    signatures = declared.signatures_on(machine.version) if broken else declared.signatures
    if any(signature.matches(failure) for signature in signatures):
        return on_signature, reason
    return Verdict.CHANGED, reason


def edit_recording_fix(case: Case, machine: Machine) -> str:
    """The `broken=` line that records a pass on this build."""
    build = machine.version
    edited = (w.fixed_by(build) if w.contains(build) else w for w in case.declared.windows)
    windows = tuple(window for window in edited if window is not None)
    return f"broken={windows[0] if len(windows) == 1 else windows!r}"
