"""Chooses a source, and draws programs from it and tries them."""

import random
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from relapse.judge.bench import Bench
from relapse.judge.options import Options
from relapse.judge.pool import Pool
from relapse.model.parsing import parse
from relapse.model.program import Program
from relapse.source import preparing
from relapse.workflows.hunt.endings import HuntEnding
from relapse.workflows.hunt.leads import A_SCRIPT, Drawn, ending_of, lead_of, origin_of
from relapse.workflows.hunt.mixing import Batch, Mixer, narrowed
from relapse.workflows.hunt.mixtures import Mixture
from relapse.workflows.hunt.models import Models
from relapse.workflows.hunt.record import Progress
from relapse.workflows.hunt.sequences import try_sequences
from relapse.workflows.hunt.sources import ProgramSource
from relapse.workflows.hunt.varying import try_a_variation
from relapse.workflows.vary.neighbours import Neighbour


@dataclass(frozen=True)
class Draw:
    """Holds how each program of one draw ended."""

    source: ProgramSource
    programs: Sequence[Drawn]
    seconds: float
    swept: Sequence[str] = ()  # the operators, whether or not a call of each was found


@dataclass(frozen=True, kw_only=True)
class Drawer:
    """Draws programs and tries them.

    `seeds` are the cases that pass on this build. `shares` says how likely each source is,
    and `progress` each choice within it. If it is `silent`, only a wrong result becomes a lead.
    """

    shares: Mapping[ProgramSource, float]
    seeds: Sequence[Program]
    mixer: Mixer
    models: Models
    device: str
    pool: Pool
    options: Options
    progress: Progress
    silent: bool

    def draw(self, seed: str) -> Draw:
        chance, weight, started = random.Random(seed), self.progress.weight, time.monotonic()
        (source,) = chance.choices(list(self.shares), list(self.shares.values()))
        bench = Bench(self.pool, self.options)  # a long hunt remembers no more than one draw
        tries, swept = self.progress.tries, list[str]()
        match source:
            case ProgramSource.MODELS:
                programs = [self.models.try_one(chance, tries, bench, silent=self.silent)]
            case ProgramSource.SEQUENCES:
                programs = try_sequences(chance, weight, self.device, bench, silent=self.silent)
            case ProgramSource.VARIATIONS:
                programs = [try_a_variation(self.seeds, chance, weight, bench, silent=self.silent)]
            case ProgramSource.CHAINS:
                programs = self._judged(self.mixer.chains(chance, weight, bench), source, bench)
            case ProgramSource.MIXTURES:
                programs = self._judged(self.mixer.batch(chance, weight, bench), source, bench)
            case ProgramSource.SWEEPS:
                swept = self.mixer.least_tried(chance, tries)
                programs = self._judged(self.mixer.sweeps(swept, chance, bench), source, bench)
        return Draw(source, programs, time.monotonic() - started, swept)

    def _judged(self, batch: Batch, source: ProgramSource, bench: Bench) -> list[Drawn]:
        """Has the judge try the shortest failing part of each suspect."""
        return [self._a_mixture(*one, source, bench) for one in narrowed(batch, bench)]

    def _a_mixture(
        self, mixture: Mixture, ending: HuntEnding, source: ProgramSource, bench: Bench
    ) -> Drawn:
        choices = tuple(line.fragment.text for line in mixture.lines)
        if self.silent and ending is HuntEnding.RAISED:
            return Drawn(HuntEnding.NOT_COMPARED, choices)
        if not ending.is_suspect:
            return Drawn(ending, choices)
        origin = origin_of(Neighbour(A_SCRIPT, preparing.normalised(parse(mixture.script))), bench)
        outcome = origin.judge(origin.itself, bench)
        ending = ending_of(outcome, silent=self.silent)
        if ending is not HuntEnding.FAILED or not outcome.failure:
            return Drawn(ending, choices)
        cases = () if source is ProgramSource.CHAINS else self.mixer.cases_of(mixture)
        lists = f"{', '.join(cases)} and torch's own list" if cases else "torch's own list"
        words = f"a mixture of operators from {lists}"
        if source is ProgramSource.CHAINS:
            words = "a chain of views, writes and reads"
        return Drawn(ending, choices, lead_of(origin.itself, outcome.failure, words, cases, bench))
