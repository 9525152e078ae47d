"""Does a change fix these bugs, and break nothing? Run each test before it and after it."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from relapse.builds.overlay import overlay_of
from relapse.model.case import Case
from relapse.model.errors import CannotTell
from relapse.model.machine import Build, Machine
from relapse.model.verification import (
    Objection,
    Probe,
    Row,
    Ruling,
    Seen,
    State,
    Verification,
    wants_other_binaries,
)
from relapse.workflows.check import Report, Target, compiled_variants
from relapse.workflows.options import Options
from relapse.workflows.scripts import Script
from relapse.workflows.verify_change import Change, fit
from relapse.workflows.verify_side import Side, Test

Tests = Sequence[tuple[Probe, Test]]


def plan(targets: Sequence[Target], suite: Sequence[Case], device: str | None) -> Tests:
    """Each target with its controls, then all else in `suite`. Every run includes an eager one."""
    scripts = dict.fromkeys(target for target in targets if isinstance(target, Script))
    tests: list[tuple[Probe, Test]] = [(Probe(str(s.path), "", "target"), s) for s in scripts]
    reports = [target for target in targets if isinstance(target, Report)]
    for report in reports:
        compiled_variants(report, device)  # refuses a device that it has no form for
    chosen = {case.id: case for report in reports for case in report.cases}
    cases = (chosen | {case.id: case for case in suite if case.id not in chosen}).values()
    forms = Counter(case.name for case in cases)
    for case in cases:
        form = case.form if forms[case.name] > 1 else ""
        for variant in case.variants():
            if variant.role != "eager" and device in (None, variant.device):
                probe = Probe(case.name, variant.name, "suite", variant.device, form)
                if case.id in chosen:
                    role = "target" if variant.role == "compiled" else "control"
                    probe = replace(probe, role=role)  # type: ignore[arg-type]
                tests.append((probe, variant))
    if not tests:
        raise CannotTell(f"The suite has no case for {device or 'any device'}.")
    return tests


@dataclass(frozen=True)
class Verifier:
    tests: Tests
    options: Options
    env: Mapping[str, str]
    progress: Callable[[str], None]

    def verify(self, change: Change, build: Build) -> tuple[Verification, Change]:
        """Both sides run through one overlay, so the change is all that differs between them."""
        with overlay_of(build) as overlay:
            fitted = fit(change, overlay.read)
            env = {**self.env, **overlay.env}
            overlay.write(fitted.before)
            machine, before = self._before(overlay.build, env)
            overlay.write(fitted.after)
            try:
                verification = self._after(overlay.build, env, machine, before)
            except CannotTell as error:
                verification = self._unimportable(machine, before, str(error))
        return _allow_for_binaries(verification), fitted.change

    def compare(self, old: Build, new: Build) -> Verification:
        return self._after(new, self.env, *self._before(old, self.env))

    def _before(self, build: Build, env: Mapping[str, str]) -> tuple[Machine, list[Seen]]:
        with self._side("before", build, env) as side:
            return self._run("before", side, [None] * len(self.tests))

    def _after(
        self, build: Build, env: Mapping[str, str], old: Machine, before: Sequence[Seen]
    ) -> Verification:
        with self._side("after", build, env) as side:
            new, after = self._run("after", side, before)
            rows = self._rows(before, after)
            found = Verification(rows=rows, before=old, after=new, device=self.options.device)
            if found.ruling is not Ruling.VERIFIED:
                return found
            off = side.why_compiler_is_off(self.tests[0][1])
        claim = "is not at work after the change, so a pass proves nothing"
        defect = Objection(Ruling.CANNOT_TELL, "torch.compile", claim, off)
        return replace(found, defect=defect) if off else found

    def _unimportable(self, old: Machine, before: Sequence[Seen], trouble: str) -> Verification:
        ruling = Ruling.CANNOT_TELL if wants_other_binaries(trouble) else Ruling.NOT_VERIFIED
        return Verification(
            rows=self._rows(before, [Seen(State.VOID, "torch does not import")] * len(before)),
            before=old,
            after=None,
            defect=Objection(ruling, "torch", "imported before and broke", trouble),
        )

    def _side(self, name: str, build: Build, env: Mapping[str, str]) -> Side:
        keep = self.options.keep
        options = replace(self.options, keep=keep and keep / name)
        # A warm-up repays itself over a suite, and not over one case.
        many = len({probe.subject for probe, _ in self.tests}) > 2
        return Side(build, env, options, warm_up=many)

    def _run(
        self, name: str, side: Side, earlier: Iterable[Seen | None]
    ) -> tuple[Machine, list[Seen]]:
        machine = side.machine(self.tests[0][1])
        self.progress(f"{name}: {machine}")
        seen = []
        for (probe, test), before in zip(self.tests, earlier, strict=True):
            seen.append(side.see(test, before))
            self.progress(f"  {probe}: {seen[-1].state.value}")
        return machine, seen

    def _rows(self, before: Iterable[Seen], after: Iterable[Seen]) -> tuple[Row, ...]:
        return tuple(map(Row, (probe for probe, _ in self.tests), before, after))


def _allow_for_binaries(verification: Verification) -> Verification:
    """A change made on a later commit may lean on C++ that the build lacks. That is no fault."""

    def excused(row: Row) -> Row:
        failure = row.after.failure
        is_new = failure and row.after.identity != row.before.identity
        if not (failure and is_new and wants_other_binaries(failure.message)):
            return row
        reason = f"it needs compiled code that this build lacks: {failure}"
        return replace(row, after=Seen(State.VOID, reason, failure))

    return replace(verification, rows=tuple(map(excused, verification.rows)))
