"""This module says what Relapse can ask a child to do with a program."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar

from relapse.model.claims import Claim
from relapse.model.entries import Entry
from relapse.model.failure import Failure
from relapse.model.settings import Comparison, Settings
from relapse.process.tasks import ProgramTask


@dataclass(frozen=True)
class RunPlainly(ProgramTask[Failure | None]):
    """Runs a program as `python` would: nothing is seeded, intercepted or recorded."""

    module = "relapse.observe.enter.entries"
    exits_as_usual = True
    entry: Entry


@dataclass(frozen=True, kw_only=True)
class Disturbance:
    """This says how an eager run is disturbed, to learn which of its values mean anything."""

    seed: int
    labels: frozenset[str] | None = None  # the calls whose values are compared, if not all
    overlooks_unwritten: bool = False  # ignore the elements that are known to be left unwritten
    rounding: bool = True  # move the last bits of every inexact result
    redraw: bool = True  # give compiled calls other random numbers
    # Each generator that the compiled run left unlike eager's, with the call after which it was so.
    drift: tuple[tuple[str, str], ...] = ()
    delays: tuple[tuple[str, float], ...] = ()  # the seconds to add to these calls
    # A dispatch mode that is in force besides, as "module:Class". It is given the journal's
    # `write`.
    mode: str = ""


@dataclass(frozen=True, kw_only=True)
class Lockstep:
    """This says which calls of each graph are replayed, and what is done about a fault."""

    every_call: bool = False  # no call is passed over, whatever that costs
    every_call_for: float = 0.0  # seconds of replays, within which no call is passed over
    first: int = 4  # so many calls are replayed, and then the 8th, the 16th and so on
    share: float = 0.25  # the later ones are passed over while replays take this share of the time
    labels: tuple[str, ...] = ()  # calls that are replayed in any case
    backward: bool = True
    custom_ops: bool = True  # whether a custom operator may be run once more
    memory: int = 0  # the bytes that a replay may take; by default, half of what is free
    may_fill_gpu: bool = False  # no job needs the room, and a GPU survives running out of it
    locate: bool = True
    all_sharing: bool = False  # any difference in what shares memory counts, harmless or not
    save_repro: str = ""
    slicing_ends_at: float = math.inf  # on the machine's monotonic clock


# This is the plan for a job that runs only once, whose time is the user's.
WATCHING = Lockstep(first=1, share=0.03, custom_ops=False)


@dataclass(frozen=True, kw_only=True)
class Observe(ProgramTask[None]):
    """Runs a program, and writes what it does to `journal`.

    A plain eager run leaves its values in the folder `record`. Any other compares its own.
    """

    module = "relapse.observe.observing"
    observer: ClassVar[str] = "relapse.observe.observer:Observer"  # the class, in the child
    entry: Entry
    record: str
    journal: str = ""
    compiled: bool = False
    disturbance: Disturbance | None = None
    lockstep: Lockstep | None = None
    settings: Settings = Settings()
    comparison: Comparison = Comparison()
    statements: tuple[Claim, ...] = ()
    graphless: bool = False
    tries: int = 1
    wanted: tuple[str, ...] = ()  # the labels of calls that an eager run records in any case
    calls: int | None = None  # after so many compiled calls, the program is stopped
    channel: int = -1  # to the parent; the child fills it in

    def on_channel(self, channel: int) -> "Observe":
        return replace(self, channel=channel)

    @property
    def exits_as_usual(self) -> bool:
        """Says whether the interpreter shuts down in full, rather than at once.

        A heap that compiled code has corrupted may show only then.
        """
        return self.compiled and not self.lockstep

    @property
    def outputs(self) -> tuple[str, ...]:
        script = self.lockstep.save_repro if self.lockstep else ""
        return (script, script.removesuffix(".py") + ".pt") if script else ()
