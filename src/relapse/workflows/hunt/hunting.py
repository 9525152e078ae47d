"""Runs a hunt: it draws a round of programs, and then follows up those that failed.

A round draws its programs from the seed and from what the rounds before it found. So two hunts
with one seed try the same programs, whatever the number of workers.
"""

import math
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

from relapse.judge.bench import Bench
from relapse.judge.emulated import why_left_out
from relapse.judge.options import Options
from relapse.judge.pool import Pool
from relapse.model.case import Case
from relapse.model.errors import CannotTell, RelapseError
from relapse.model.parsing import parse
from relapse.model.program import Program
from relapse.model.versions import Status
from relapse.source import syntax
from relapse.workflows.hunt import record
from relapse.workflows.hunt.blocks import LIBRARIES
from relapse.workflows.hunt.drawing import Draw, Drawer
from relapse.workflows.hunt.endings import HuntEnding
from relapse.workflows.hunt.following import SECONDS_PER_LEAD, Follower
from relapse.workflows.hunt.mixing import Mixer
from relapse.workflows.hunt.models import Models
from relapse.workflows.hunt.record import Folder, Lead, Progress
from relapse.workflows.hunt.sources import SHARES, ProgramSource

_ROUND = 16  # draws


class Hunt:
    def __init__(
        self,
        cases: Sequence[Case],
        pool: Pool,
        options: Options,
        folder: Folder,
        seed: int = 0,
        shard: tuple[int, int] = (1, 1),
        silent: bool = False,
        sources: Collection[ProgramSource] = (),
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
            fit = [p for p in forms if p.settings.device == device and not p.why_skipped(machine)]
            if declared.status(machine, device) is not Status.GOOD:
                broken += fit or forms[:1]
            elif _is_fit_to_vary(case):
                seeds += [p for p in fit if not why_left_out(p, machine, options)]
        self._follower = Follower(cases, broken, pool, options, folder)
        bench, own = Bench(pool, options), slice(shard[0] - 1, None, shard[1])
        models = Models(device, own, bench if ProgramSource.MODELS in (sources or SHARES) else None)
        lacking = {
            ProgramSource.VARIATIONS: not seeds[own]
            and "no case of this shard passes on this build",
            ProgramSource.MODELS: not models.architectures
            and f"the build has none of {', '.join(LIBRARIES)}; add one with --with, or install it",
        }
        self._drawer = Drawer(
            shares=_shares(sources, lacking, options.say),
            seeds=seeds[own],
            mixer=Mixer(cases, device, bench),
            models=models,
            device=device,
            pool=pool,
            options=options,
            progress=self.progress,
            silent=silent,
        )
        self._deadline = self._saved_at = math.inf

    def run(self, budget: float, rounds: float = math.inf) -> None:
        """Hunts for `budget` seconds.

        What is under way when the budget ends is finished, and what is waiting is kept.
        """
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

        def draw(number: int) -> None:
            # The last round leaves time to look into what it has found.
            leads = sum(bool(one.lead) for done in list(drawn.values()) for one in done.programs)
            if time.monotonic() + SECONDS_PER_LEAD * leads < self._deadline:
                drawn[number] = self._drawer.draw(f"{self._name} {progress.rounds} {number}")

        drawn: dict[int, Draw] = {}
        try:
            list(self._pool.threads.map(draw, range(_ROUND)))
        finally:  # Ctrl-C keeps what has come in
            for _, done in sorted(drawn.copy().items()):
                self._count(done)
            progress.rounds += 1
        tally = ", ".join(f"{count} {ending}" for ending, count in progress.tally.most_common())
        self._options.say(f"{progress.seconds + time.monotonic() - self._saved_at:5.0f} s: {tally}")

    def _count(self, draw: Draw) -> None:
        progress, source = self.progress, draw.source.value
        progress.spend(draw.source, draw.seconds)
        progress.programs[source] += len(draw.programs)
        progress.tries.update(draw.swept)
        for one in draw.programs:
            progress.tries.update(one.choices)
            if one.lead:
                progress.waiting.append(replace(one.lead, arms=(source, *one.choices)))
            else:
                progress.tally[one.ended.value] += 1

    def _follow(self, lead: Lead) -> None:
        progress, started = self.progress, time.monotonic()
        ending, owner = self._follower.follow(lead)
        if lead.source:
            progress.spend(lead.source, time.monotonic() - started)
        self._options.say(f"  {ending.value}: {owner or lead.failure}")
        progress.tally[ending.value] += 1
        (progress.finds if ending is HuntEnding.NEW else progress.repeats).update(lead.arms)


def _shares(
    asked: Collection[ProgramSource],
    lacking: Mapping[ProgramSource, str | bool],
    say: Callable[[str], None],
) -> dict[ProgramSource, float]:
    """Returns the share of each source that has programs. One that was asked for must have some."""
    shares = {}
    for source in (source for source in ProgramSource if source in (asked or SHARES)):
        if not (why := lacking.get(source)):
            shares[source] = SHARES[source]
        elif asked:
            raise CannotTell(f"--source {source.value} has no programs: {why}.")
        else:
            say(f"{source.value} are left out: {why}")
    return shares


def _is_fit_to_vary(case: Case) -> bool:
    """Says whether a case is quick and steady, and takes the same path in eager and compiled."""
    declared = case.declared
    names = syntax.mentions(parse(case.repro.read_bytes()))
    builds_a_library = "cpp_wrapper" in names or any(name.startswith("aoti_") for name in names)
    odd = declared.slow or declared.flaky or declared.deadline or declared.eager_raises
    parts_ways = declared.eager_arguments or declared.graphless or declared.accepts
    return not (odd or builds_a_library or parts_ways)
