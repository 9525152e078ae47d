"""Draws a variation of a case that passes on this build, and tries it."""

import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from relapse.judge.bench import Bench
from relapse.model.program import Program
from relapse.workflows.hunt.endings import HuntEnding
from relapse.workflows.hunt.leads import Drawn, ending_of, lead_of, origin_of
from relapse.workflows.minimize.surveying import survey
from relapse.workflows.vary.neighbours import Neighbour, changes_of
from relapse.workflows.vary.scripts import script_of
from relapse.workflows.vary.trials import Origin

# These kinds of change cost a long build, or seldom make a new program. Any other has weight 1.
_RARITY = {"cpp_wrapper": 0.1, "export": 0.2, "mode": 0.2, "device": 0.0}


def try_a_variation(
    seeds: Sequence[Program],
    chance: random.Random,
    weight: Callable[[str], float],
    bench: Bench,
    *,
    silent: bool,
) -> Drawn:
    (seed,) = chance.choices(seeds, [weight(program.case_name) for program in seeds])
    origin = origin_of(Neighbour.of(seed), bench)
    neighbour = _changed_at_random(origin, chance, weight, bench)
    choices = (seed.case_name, *(change.kind for change in neighbour.changes))
    outcome = origin.judge(neighbour, bench)
    ending = ending_of(outcome, silent=silent)
    if ending is not HuntEnding.FAILED or not outcome.failure:
        return Drawn(ending, choices)
    if bench.judge(origin.itself.program, origin.itself.source).failure:
        return Drawn(HuntEnding.KNOWN, choices)  # the case itself has come back
    words = f"a variation of {seed.case_name}, with {neighbour.words}"
    lead = lead_of(neighbour, outcome.failure, words, (seed.case_name,), bench)
    # It may show only as a repro, which returns more than the script that is minimized.
    checked, stands_alone = script_of(neighbour, outcome, bench)
    return Drawn(ending, choices, replace(lead, checked=checked if stands_alone else ""))


def _changed_at_random(
    origin: Origin, chance: random.Random, weight: Callable[[str], float], bench: Bench
) -> Neighbour:
    """Makes up to three random changes, and keeps those that leave it running."""
    neighbour, surveyed = origin.itself, origin.surveyed
    for _ in range(chance.choice((1, 2, 2, 3))):
        by_kind = defaultdict(list)
        for change in changes_of(neighbour, surveyed, origin.compiles, bench.pool.machine):
            by_kind[change.kind].append(change)
        if not by_kind:
            break
        weights = [weight(kind) * _RARITY.get(kind, 1) for kind in by_kind]
        (changes,) = chance.choices(list(by_kind.values()), weights)
        if changed := neighbour.changed(chance.choice(changes), surveyed):
            if changed.source == neighbour.source:
                neighbour = changed
            elif (seen := survey(bench, changed.program, changed.source)).ran_to_its_end:
                neighbour, surveyed = changed, seen
    return neighbour
