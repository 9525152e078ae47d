"""Search a build for bugs that no case has.

    drawing  one program, varied from a case or mixed from several, and how it ends
    causes   which failures are one bug
    record   what is kept in the hunt's folder

A round draws its programs from the seed and from what the rounds before it found. So two hunts
with one seed try the same programs, whatever the number of workers.
"""

import math
import re
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from relapse.builds.provider import BuildSpec, provide
from relapse.judge.options import Options
from relapse.judge.pool import Pool
from relapse.model.case import LADDER, Case
from relapse.model.entries import Script
from relapse.model.errors import CannotTell, RelapseError
from relapse.model.outcome import Answer, State
from relapse.model.program import Program, Target
from relapse.model.versions import Status
from relapse.rewriting.candidate import Candidate
from relapse.rewriting.passes.preparing import backend_of
from relapse.workflows.bench import Bench
from relapse.workflows.hunt import record
from relapse.workflows.hunt.causes import Cause, Known
from relapse.workflows.hunt.drawing import Drawer, Drawn, pantry
from relapse.workflows.hunt.record import Finding, Folder, Lead, Progress
from relapse.workflows.minimize.session import Minimizer
from relapse.workflows.minimize.trials import Trials
from relapse.workflows.triage.blame import blame
from relapse.workflows.triage.trials import Laboratory
from relapse.workflows.vary.neighbours import Neighbour
from relapse.workflows.vary.trials import Origin

_ROUND = 32  # programs
_REDUCING = 30.0  # seconds for each lead
_TRUSTED = 2  # reduced leads with one cause, after which its like are set aside unreduced
_SCRIPT = replace(Program.at(Script(path="repro.py"), "repro.py"), isolation="fork")


class Hunt:
    def __init__(
        self,
        cases: Sequence[Case],
        pool: Pool,
        options: Options,
        folder: Folder,
        seed: int = 0,
        shard: tuple[int, int] = (1, 1),
    ) -> None:
        machine = pool.machine
        self._pool, self._options, self._folder = pool, options, folder
        self._name, self._file = f"{seed} {shard}", folder.progress_file(seed, shard)
        self.progress = Progress(machine=machine)
        if self._file.exists():
            self.progress = record.read(self._file, Progress)
        if (before := self.progress.machine).torch != machine.torch:
            raise RelapseError(
                f"{folder.path} holds a hunt on torch {before.torch}, and this is {machine.torch}. "
                "Give another -o."
            )
        device = options.device or ("cuda" if machine.gpu else "cpu")
        if device == "cuda" and not machine.gpu:
            raise CannotTell(f"There is no GPU to hunt on: {machine.why_no_gpu}")
        seeds, broken = [], []
        for case in cases:
            declared = case.declared
            forms = [Program.of(v) for v in case.variants() if v.role == "compiled"]
            own = [p for p in forms if p.settings.device == device and not p.why_skipped(machine)]
            if declared.status(machine, device) is not Status.GOOD:
                broken += own or forms[:1]
            elif _is_quick_and_steady(case):
                seeds += own
        self._known = Known(broken, self._survey)
        self._drawer = Drawer(
            seeds[shard[0] - 1 :: shard[1]],
            pantry(cases),
            pool,
            options,
            device,
            self.progress.weight,
        )
        self._deadline = self._saved_at = math.inf

    def run(self, budget: float, rounds: float = math.inf) -> None:
        """What is under way when the budget ends is finished, and what is waiting is kept."""
        self._saved_at = time.monotonic()
        self._deadline, progress = self._saved_at + budget, self.progress
        try:
            while time.monotonic() < self._deadline:
                if progress.waiting:
                    self._follow(progress.waiting[0])
                    del progress.waiting[0]
                elif progress.rounds < rounds:
                    self._round()
                else:
                    break
                self._save()
        finally:
            self._save()

    def _save(self) -> None:
        now = time.monotonic()
        self.progress.seconds, self._saved_at = self.progress.seconds + now - self._saved_at, now
        record.write(self._file, self.progress)

    def _round(self) -> None:
        progress = self.progress

        def draw(number: int) -> Drawn | None:
            on_time = time.monotonic() < self._deadline
            return (
                self._drawer.draw(f"{self._name} {progress.rounds} {number}") if on_time else None
            )

        drawn: list[Drawn] = []
        try:
            drawn += filter(None, self._pool.threads.map(draw, range(_ROUND)))
        finally:  # Ctrl-C keeps what has come in
            for one in drawn:
                progress.tries.update(one.arms)
                progress.waiting += [one.lead] if one.lead else []
                progress.tally.update([] if one.lead else [one.ended])
            progress.rounds += 1
        tally = ", ".join(f"{count} {ending}" for ending, count in progress.tally.most_common())
        self._options.say(f"{progress.seconds + time.monotonic() - self._saved_at:5.0f} s: {tally}")

    def _follow(self, lead: Lead) -> None:
        progress, owner = self.progress, self._owner_of(lead)
        exact = lead.failure.kind == "exception"
        if owner and (exact or progress.hits[owner] >= _TRUSTED):
            ending = "known"
        else:
            self._options.say(f"  reducing {lead.origin}: {lead.failure}")
            ending, owner = self._investigated(lead)
        self._options.say(f"  {ending}: {owner or lead.failure}")
        progress.tally[ending] += 1
        progress.hits.update([owner] if owner else [])
        (progress.finds if ending == "new" else progress.repeats).update(lead.arms)

    def _owner_of(self, lead: Lead) -> str:
        """The name of the case or the finding that has its cause."""
        found = (one.cause.id for one in self._folder.findings() if one.cause.explains(lead.cause))
        return self._known.case_of(lead.failure, lead.cause) or next(found, "")

    def _investigated(self, lead: Lead) -> tuple[str, str]:
        """How it ended, and the name of its owner."""
        with tempfile.TemporaryDirectory(prefix="relapse-") as folder:
            file = Path(folder, "repro.py")
            file.write_text(lead.plain, encoding="utf-8")
            program = replace(_SCRIPT, entry=Script(path=str(file), folder=folder))
            quiet = replace(self._options, say=lambda _: None)
            trials = Trials(self._pool, Path(folder), quiet)
            minimizer, script = Minimizer(trials, quiet.say, lambda _: None), ""
            with suppress(CannotTell):  # it may show only as a repro, which returns more
                reduced = self._reduced(lead, minimizer.reduce(program.entry, _REDUCING))
                if owner := self._owner_of(reduced or lead):
                    return "known", owner
                if reduced and (minimized := minimizer.confirm()).confirmed:
                    lead, script = reduced, minimized.text
            if not script and lead.checked and trials.plainly(lead.checked):
                script = lead.checked
            if owner := self._owner_of(lead):
                return "known", owner
            if not script:
                return "not confirmed", ""
            finding = Finding(
                cause=lead.cause,
                failure=lead.failure,
                script=script,
                origin=lead.origin,
                cases=lead.cases,
                machine=self._pool.machine,
                layer=lead.cause.layer,
            )
            self._folder.add(finding)
            file.write_text(lead.plain, encoding="utf-8")
            self._folder.add(_blamed(finding, program, self._pool, quiet))
        return "new", finding.cause.id

    def _reduced(self, lead: Lead, source: str) -> Lead | None:
        """None if reducing has led into what PyTorch leaves undefined."""
        with Bench.of(self._pool, "fork", self._options) as bench:
            origin = Origin.of(Neighbour(_SCRIPT, source), bench)
            outcome = origin.judge(origin.itself, bench)
        if not outcome.failure or outcome.state is not State.FAILS:
            return None
        layer = LADDER.get(backend_of(origin.surveyed) or "", lead.cause.layer)
        cause = Cause.of(outcome.failure, layer, origin.surveyed)
        return replace(lead, cause=cause, failure=outcome.failure, plain=source)

    def _survey(self, program: Program) -> Candidate:
        with Bench.of(self._pool, "fork", self._options) as bench, suppress(CannotTell):
            return bench.survey(program, Neighbour.of(program).source)
        return Candidate("")


def _is_quick_and_steady(case: Case) -> bool:
    declared = case.declared
    builds_a_library = re.search(rb"aoti_|cpp_wrapper", case.repro.read_bytes())
    odd = declared.slow or declared.flaky or declared.deadline or declared.eager_raises
    return not (odd or builds_a_library or declared.eager_arguments)


def _blamed(finding: Finding, program: Program, pool: Pool, options: Options) -> Finding:
    """With the layer and the pass that triage names."""
    with suppress(CannotTell):
        found = blame(Laboratory(Target(program.name, (program,)), pool, options))
        culprit = found.culprit and (found.culprit.pattern or " or ".join(found.culprit.names))
        return replace(finding, layer=found.layer or finding.layer, culprit=culprit or "")
    return finding


def measure(
    folder: Folder,
    specs: Sequence[BuildSpec],
    env: Mapping[str, str],
    options: Options,
    jobs: int,
) -> None:
    """Run each finding on each of these builds that it has not met."""
    for spec in specs:
        name = str(spec.build)
        if not (due := [one for one in folder.findings() if name not in one.releases]):
            continue
        options.say(f"measuring {len(due)} findings on {name}")
        try:
            with provide(spec) as build, Pool(build, env, jobs=jobs) as pool:
                for one, answer in pool.each(partial(_answer, pool, options), due):
                    folder.add(replace(one, releases={**one.releases, name: answer}))
        except CannotTell as error:
            options.say(f"{name} was left out: {error}")


def _answer(pool: Pool, options: Options, finding: Finding) -> Answer:
    with Bench.of(pool, "fork", options) as bench:
        outcome = bench.judge(_SCRIPT, finding.script)
    failure, wanted = outcome.failure, finding.failure
    if outcome.state is not State.BUG or not failure:
        return outcome.answer
    # The script's own check is the first to notice a wrong result.
    checked = (
        wanted.kind == "mismatch" and failure.name == "AssertionError" and not failure.wrappers
    )
    same = checked or wanted.is_same_bug(failure, edited=wanted.kind == "mismatch")
    return Answer.PRESENT if same else Answer.UNTESTABLE
