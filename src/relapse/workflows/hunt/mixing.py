"""Puts batches of new programs together from fragments, and screens them."""

import random
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from relapse.judge.bench import Bench
from relapse.model.case import Case
from relapse.model.parsing import parse
from relapse.process import journal
from relapse.source import preparing
from relapse.workflows.hunt import chains
from relapse.workflows.hunt.endings import HuntEnding
from relapse.workflows.hunt.fragments import fragments_for, fragments_of
from relapse.workflows.hunt.mixtures import Fragment, Mixture
from relapse.workflows.hunt.tasks import Compose, ListOperators, Screen, Sweep, Trying

Batch = list[tuple[Mixture, HuntEnding]]

_BATCH = 48  # mixtures
_SWEPT = 12  # operators in a batch
_SECONDS_EACH = 4.0  # after which a batch is taken to hang
_DEATHS = 2  # of one batch's process, after which the rest of it is given up


class Mixer:
    def __init__(self, cases: Sequence[Case], device: str, bench: Bench) -> None:
        self._device = device
        self._case_of: dict[Fragment, str] = {}
        for repro, name in sorted({case.repro: case.name for case in cases}.items()):
            source = preparing.normalised(parse(repro.read_bytes()))
            self._case_of = dict.fromkeys(sorted(fragments_of(source)), name) | self._case_of
        # The suite has hundreds of slices, which must not crowd out its one `unfold`.
        kinds = {one: re.sub(r"[^a-z\[]", "", one.text) for one in self._case_of}
        listed = sorted(fragments_for(bench.perform(ListOperators()) or ()))
        kinds |= {one: one.text.partition("(")[0] for one in listed}
        self._forms: dict[str, list[Fragment]] = defaultdict(list)
        for one in listed:
            if one.role != "mutation":
                self._forms[kinds[one]].append(one)
        alike = Counter(kinds.values())
        self._shares = {one: alike[kind] ** -0.5 for one, kind in kinds.items()}

    def cases_of(self, mixture: Mixture) -> tuple[str, ...]:
        cases = (self._case_of.get(line.fragment) for line in mixture.lines)
        return tuple(dict.fromkeys(filter(None, cases)))

    def batch(self, chance: random.Random, weight: Callable[[str], float], bench: Bench) -> Batch:
        weights = {one: share * weight(one.text) for one, share in self._shares.items()}
        mixtures = bench.perform(Compose(weights, _BATCH, chance.getrandbits(32), self._device))
        return screened(mixtures or [], bench)

    def chains(self, chance: random.Random, weight: Callable[[str], float], bench: Bench) -> Batch:
        weights = {one: weight(one.text) for one in chains.FRAGMENTS}
        task = Compose(weights, _BATCH, chance.getrandbits(32), self._device, chains.PATTERNS)
        return screened(bench.perform(task) or [], bench)

    def least_tried(self, chance: random.Random, tries: Mapping[str, int]) -> list[str]:
        """Chooses operators for a batch of sweeps.

        Two batches of one round may have some in common.
        """
        return sorted(self._forms, key=lambda name: (tries.get(name, 0), chance.random()))[:_SWEPT]

    def sweeps(self, operators: Sequence[str], chance: random.Random, bench: Bench) -> Batch:
        """Makes and screens a sweep of each operator.

        Each is made in a process of its own, since eager itself may crash on odd arguments.
        """
        tasks = [
            Sweep(self._forms[name], chance.random() < 0.2, chance.getrandbits(32), self._device)
            for name in operators
        ]
        return screened([one for task in tasks for one in bench.perform(task) or ()], bench)


def narrowed(batch: Batch, bench: Bench) -> Batch:
    """Replaces each suspect with its shortest part that ends alike, which says most of its cause.

    A part that differs comes first, since one line's error hides the wrong result of another.
    """
    parts = [mixture.parts() if ending.is_suspect else [] for mixture, ending in batch]
    tried = screened([part for some in parts for part in some], bench)

    def narrowest(
        whole: tuple[Mixture, HuntEnding], some: list[Mixture]
    ) -> tuple[Mixture, HuntEnding]:
        wanted: list[HuntEnding] = [HuntEnding.DIFFERED, whole[1]]
        return next(((p, end) for end in wanted for p in some if (p, end) in tried), whole)

    return list(map(narrowest, batch, parts))


def screened(mixtures: Sequence[Mixture], bench: Bench) -> Batch:
    """Screens the mixtures in one process.

    One that kills the process is a suspect, and the others start again without it.
    """
    left, killers = list(mixtures), Batch()
    while left and len(killers) < _DEATHS:
        limit = bench.options.limit and bench.options.limit + _SECONDS_EACH * len(left)
        with tempfile.TemporaryDirectory(prefix="relapse-") as folder:
            file = Path(folder, "journal")
            endings = bench.perform(Screen(left, str(file)), limit=limit)
            begun = [record.index for record in journal.read(file) if isinstance(record, Trying)]
        if endings is not None:
            return killers + list(zip(left, endings, strict=True))
        killers.append((left.pop(begun[-1] if begun else 0), HuntEnding.RAISED))
    return killers + [(mixture, HuntEnding.NOT_COMPARED) for mixture in left]
