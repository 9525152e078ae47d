"""Chooses a published model and some habits, and has the judge try a block of it."""

import random
from collections.abc import Collection, Mapping
from dataclasses import replace

from relapse.judge.bench import Bench
from relapse.judge.options import Options
from relapse.process.tasks import PRELOADED
from relapse.workflows.hunt.blocks import LIBRARIES, Habit, ModelBlock
from relapse.workflows.hunt.causes import Cause
from relapse.workflows.hunt.endings import HuntEnding
from relapse.workflows.hunt.leads import A_SCRIPT, Drawn, ending_of, judged, layer_of
from relapse.workflows.hunt.record import Lead
from relapse.workflows.hunt.sources import ProgramSource
from relapse.workflows.hunt.tasks import FindBlock, ListArchitectures
from relapse.workflows.vary.neighbours import Neighbour

_SLOWER = 10  # a model's process may take so many times as long as a made-up program's
# A program has one of these at most, since each makes it another job or doubles its cost.
_JOBS = {
    None: 4,
    Habit.CHECKPOINTING: 2,
    Habit.SECOND_SHAPE: 2,
    Habit.EVALUATION: 1,
    Habit.INFERENCE: 2,
    Habit.EXPORT: 1,
}
# This runs the C++ compiler only once for each graph. A lead is judged again without.
_BATCHING = """from relapse.workflows.hunt.in_child.batched_kernels import BatchedKernels
BatchedKernels(on_demand=True)
"""


def preloading(sources: Collection[ProgramSource]) -> dict[str, str]:
    """Returns the variable that spares each run of a model the import of its library."""
    modules = (*LIBRARIES, "transformers.modeling_utils", "transformers.models.auto.modeling_auto")
    return {PRELOADED: " ".join(modules)} if ProgramSource.MODELS in sources else {}


def with_time_for_a_model(options: Options) -> Options:
    return replace(options, limit=options.limit and options.limit * _SLOWER)


class Models:
    """Has a `share` of the build's architectures. With no `bench` it looks for none."""

    def __init__(self, device: str, share: slice, bench: Bench | None) -> None:
        self._device = device
        self.architectures = ((bench and bench.perform(ListArchitectures())) or [])[share]

    def try_one(
        self, chance: random.Random, tries: Mapping[str, int], bench: Bench, *, silent: bool
    ) -> Drawn:
        """Tries one of the architectures that have been tried least."""
        bench = bench.under(with_time_for_a_model(bench.options))
        name = min(self.architectures, key=lambda name: (tries.get(name, 0), chance.random()))
        if not (block := bench.perform(FindBlock(name, chance.getrandbits(32)))):
            bench.options.say(f"  {name}: no small block of it runs")
            return Drawn(HuntEnding.NOT_VALID, (name,))
        habits = _habits(block, chance)
        script, words = block.script(self._device, habits), [habit.value for habit in habits]
        outcome = judged(_BATCHING + script, bench)
        # Export promises to take only some programs, and says so in many ways.
        ending = ending_of(outcome, silent=silent or Habit.EXPORT in habits)
        origin = f"a block of {name}" + (f", with {' and '.join(words)}" if words else "")
        why = "" if ending is HuntEnding.AGREED else f" ({outcome.summary[:200]})"
        bench.options.say(f"  {origin}: {ending.value}{why}")
        if ending is not HuntEnding.FAILED or not (failure := outcome.failure):
            return Drawn(ending, (name, *words))
        layer = layer_of(Neighbour(A_SCRIPT, script), failure, bench)
        cause = Cause.under(failure, layer, (name,))  # until it is reduced, only its model is known
        lead = Lead(cause=cause, failure=failure, plain=script, origin=origin, cases=())
        return Drawn(ending, (name, *words), lead)


def _habits(block: ModelBlock, chance: random.Random) -> list[Habit]:
    (job,) = chance.choices(list(_JOBS), list(_JOBS.values()))
    autocast = chance.random() < 0.4 and job is not Habit.EXPORT
    channels_last = block.takes_images and chance.random() < 0.5
    habits = {Habit.AUTOCAST: autocast, Habit.CHANNELS_LAST: channels_last, job: True}
    return [habit for habit, is_chosen in habits.items() if habit and is_chosen]
