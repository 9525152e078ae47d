"""Runs each test before a change and after it, to see that it fixes bugs and breaks nothing."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from relapse.builds.overlay import overlay_of
from relapse.judge.bench import Bench
from relapse.judge.bug import Bug, Effort
from relapse.judge.costs.builds import compare_builds, gauges_on
from relapse.judge.options import Options
from relapse.judge.pool import Pool
from relapse.model.costs.changes import CostChange
from relapse.model.costs.limits import Limit
from relapse.model.errors import CannotTell
from relapse.model.machine import Build, Machine
from relapse.model.outcome import Outcome, State
from relapse.model.program import Program, Target
from relapse.model.retries import Rate
from relapse.model.trace import Call
from relapse.workflows.vary.neighbourhoods import Neighbourhood, neighbourhood_of, try_neighbours
from relapse.workflows.vary.neighbours import Neighbour
from relapse.workflows.vary.trials import Origin, Trial
from relapse.workflows.verify.change import Change, fit
from relapse.workflows.verify.ruling import (
    CostRow,
    Objection,
    Probe,
    Row,
    Ruling,
    Verification,
    wants_other_binaries,
)
from relapse.workflows.verify.tasks import Canary

Tests = Sequence[tuple[Probe, Program]]


class _Before(NamedTuple):
    machine: Machine
    outcomes: list[Outcome]
    neighbourhoods: dict[Probe, Neighbourhood]  # of the targets that showed their bug


def plan(targets: Sequence[Target], suite: Sequence[Program], device: str | None) -> Tests:
    """Lists each target with its controls, then all else in `suite`. Each has its own eager run."""
    for target in targets:
        target.compiled_on(device)  # refuses a device that it has no form for
    chosen = {program.id: program for target in targets for program in target.programs}
    programs = chosen | {program.id: program for program in suite if program.id not in chosen}
    forms = Counter(name.partition("::")[0] for name in {p.name for p in programs.values()})
    tests = []
    for program in Target("", tuple(programs.values())).on(device):
        name, _, form = program.name.partition("::")
        role: Literal["target", "control", "suite"] = "suite"
        if program.id in chosen:
            role = "target" if program.role == "compiled" else "control"
        if program.role != "eager":
            variant, on = program.variant_name if form else "", program.settings.device
            tests.append((Probe(name, variant, role, on, form if forms[name] > 1 else ""), program))
    if not tests:
        raise CannotTell(f"The suite has no case for {device or 'any device'}.")
    return tests


@dataclass(frozen=True)
class Verifier:
    tests: Tests
    options: Options
    env: Mapping[str, str]
    jobs: int = 1
    varying: float | None = None  # the seconds for each side's neighbours, if they are to be run
    limits: Sequence[Limit] = ()  # the costs that the change is to bring down

    def verify(self, change: Change, build: Build) -> tuple[Verification, Change]:
        """Runs both sides through one overlay, so the change is all that differs between them."""
        with overlay_of(build) as overlay:
            fitted = fit(change, overlay.read)
            env = {**self.env, **overlay.env}
            overlay.write(fitted.before)
            before = self._before(overlay.build, env)
            overlay.write(fitted.after)
            try:
                verification = self._after(overlay.build, env, before)
            except CannotTell as error:
                verification = self._unimportable(before, str(error))
            if self.limits and verification.after:  # taking turns needs both sides at once
                with overlay_of(build) as base:
                    base.write(fitted.before)
                    sides = (base.build, {**self.env, **base.env}), (overlay.build, env)
                    verification = replace(verification, costs=self._costs(sides))
        return _allow_for_binaries(verification), fitted.change

    def compare(self, old: Build, new: Build) -> Verification:
        found = self._after(new, self.env, self._before(old, self.env))
        return replace(found, costs=self._costs(((old, self.env), (new, self.env))))

    def _costs(self, sides: Sequence[tuple[Build, Mapping[str, str]]]) -> tuple[CostRow, ...]:
        """Measures each target's costs before and after the change, in turns."""
        targets = [test for test in self.tests if test[0].role == "target" and self.limits]
        rows = []
        with ExitStack() as stack:
            pools = [stack.enter_context(self._pool(*side)) for side in sides] if targets else []
            for probe, program in targets:
                if program.why_skipped(pools[0].machine):
                    continue
                self.options.say(f"costs of {probe}, before and after")
                with gauges_on(pools, program, self.options) as gauges:
                    for limit in self.limits:
                        change = CostChange(limit, *compare_builds(limit, gauges))
                        rows.append(CostRow(probe, change))
        return tuple(rows)

    def _before(self, build: Build, env: Mapping[str, str]) -> _Before:
        with self._pool(build, env) as pool:
            outcomes = self._run("before", pool, None)
            bench = _without_pattern(Bench(pool, self.options))
            deadline = time.monotonic() + (self.varying or 0)
            neighbourhoods = {
                probe: neighbourhood_of(Neighbour.of(program), outcome, bench)
                for (probe, program), outcome in zip(self.tests, outcomes, strict=True)
                if self.varying is not None and (probe.role, outcome.state) == ("target", State.BUG)
            }
            try_neighbours(list(neighbourhoods.values()), bench, deadline, scripts=False)
            return _Before(pool.machine, outcomes, neighbourhoods)

    def _after(self, build: Build, env: Mapping[str, str], before: _Before) -> Verification:
        with self._pool(build, env) as pool:
            rows = self._rows(before.outcomes, self._run("after", pool, before.outcomes))
            found = Verification(
                rows=(*rows, *self._neighbours_again(before.neighbourhoods, pool)),
                before=before.machine,
                after=pool.machine,
                device=self.options.device,
                varied=self.varying is not None,
                is_of_costs=bool(self.limits),
            )
            if found.ruling is not Ruling.VERIFIED:
                return found
            with pool.runner() as runner, runner.workspace() as space:
                ending = runner.run(Canary(), space / "run")
        off = f"a one-line compile ends with {ending.death}" if ending.death else ending.answer
        claim = "is not at work after the change, so a pass proves nothing"
        return (
            replace(found, defect=Objection(Ruling.CANNOT_TELL, "torch.compile", claim, off))
            if off
            else found
        )

    def _neighbours_again(
        self, neighbourhoods: Mapping[Probe, Neighbourhood], pool: Pool
    ) -> Iterator[Row]:
        bench = _without_pattern(Bench(pool, self.options))

        def again(job: tuple[Probe, Origin, Trial]) -> Row:
            probe, origin, old = job
            new = origin.attempt(old.neighbour, bench)
            self.options.say(f"  {new}")
            same = Bug(old.outcome.failure).is_like(new.outcome.failure)
            after = new.outcome_after(old.outcome)
            probe = replace(probe, role="neighbour", change=old.neighbour.words)
            return Row(probe, old.outcome, after, same, new.script)

        jobs = [
            (probe, neighbourhood.origin, trial)
            for probe, neighbourhood in neighbourhoods.items()
            for trial in neighbourhood.trials
            if neighbourhood.origin and trial.compared
        ]
        return pool.threads.map(again, jobs)

    def _unimportable(self, before: _Before, trouble: str) -> Verification:
        ruling = Ruling.CANNOT_TELL if wants_other_binaries(trouble) else Ruling.NOT_VERIFIED
        void = Outcome(State.VOID, "torch does not import")
        return Verification(
            rows=self._rows(before.outcomes, [void] * len(before.outcomes)),
            before=before.machine,
            after=None,
            defect=Objection(ruling, "torch", "imported before and broke", trouble),
        )

    def _pool(self, build: Build, env: Mapping[str, str]) -> Pool:
        if self.varying is not None:  # there are many runs, so a warm-up repays itself
            return Pool(build, env, jobs=self.jobs)
        return Pool.fit_for([program for _, program in self.tests], build, env, self.jobs)

    def _run(self, side: str, pool: Pool, before: Sequence[Outcome] | None) -> list[Outcome]:
        options = replace(self.options, keep=self.options.keep and self.options.keep / side)
        bench = Bench(pool, options)

        def judge(at: int) -> Outcome:
            program = self.tests[at][1]
            # --match is for the programs that have no signature.
            own = bench if program.signatures is None else _without_pattern(bench)
            if self.limits:  # no failure is expected, so none is hunted for
                return own.judge(program)
            return _again(program, own, before[at]) if before else _first(program, own)

        options.say(f"{side}: {pool.machine}")
        outcomes = {}
        for at, outcome in pool.each(judge, range(len(self.tests))):
            outcomes[at] = outcome
            options.say(f"  {self.tests[at][0]}: {outcome.state.value}")
        return [outcomes[at] for at in range(len(self.tests))]

    def _rows(self, before: Sequence[Outcome], after: Sequence[Outcome]) -> tuple[Row, ...]:
        def is_same(program: Program, old: Outcome, new: Outcome) -> bool:
            # A bug that gives way to another of its case's signatures has changed.
            failures = [side.failure for side in (old, new) if side.failure]
            alike = all(len({*map(s.matches, failures)}) == 1 for s in program.signatures or ())
            if not alike or old.state is not new.state:
                return False
            if old.state is State.BUG:
                return Bug.of(program, self.options, old.failure).is_shown_by(new)
            return Bug(old.failure).is_like(new.failure)

        sides = zip(self.tests, before, after, strict=True)
        return tuple(
            Row(probe, old, new, is_same(program, old, new)) for (probe, program), old, new in sides
        )


def _first(program: Program, bench: Bench) -> Outcome:
    """Judges a test before the change, and finds out how often its bug shows."""
    bug = Bug.of(program, bench.options)
    outcome = bench.judge(program, attempts=bug.tries(Effort.MEASUREMENT))
    if outcome.state is not State.BUG or bug.rate_is_declared:
        return outcome
    if not bug.needs_measuring:
        return replace(outcome, rate=Rate(1, outcome.tries))
    seen = replace(bug, failure=outcome.failure)
    return replace(outcome, rate=bench.measure(seen, program, outcome.tries))


def _again(program: Program, bench: Bench, before: Outcome) -> Outcome:
    """Judges a test after the change, with the tries that its bug's rate calls for."""
    bug = replace(Bug.of(program, bench.options, before.failure), rate=before.rate)
    outcome = bench.judge(program, attempts=bug.tries() if bug.rate else None)
    if outcome.state is State.PASSES and bug.match:
        # An error that gives way to wrong values matches no pattern, and is no fix.
        unmatched = _without_pattern(bench).judge(program, attempts=1)
        if unmatched.state is State.BUG:
            return replace(unmatched, state=State.FAILS)
        # A script that Relapse cannot compare is what --match is for, but a difference is one.
        found = (one for call in unmatched.trace.all(Call) for one in call.differences)
        if unmatched.state is not State.PASSES and any(one.is_beyond_tolerance for one in found):
            return unmatched
    return outcome


def _without_pattern(bench: Bench) -> Bench:
    return bench.under(replace(bench.options, match=None))


def _allow_for_binaries(verification: Verification) -> Verification:
    """Excuses a change that was made on a later commit, and leans on C++ that the build lacks."""

    def excused(row: Row) -> Row:
        failure = row.after.failure
        if not failure or row.same_bug or not wants_other_binaries(failure.message):
            return row
        reason = f"it needs compiled code that this build lacks: {failure}"
        return replace(row, after=Outcome(State.VOID, reason, failure))

    return replace(verification, rows=tuple(map(excused, verification.rows)))
