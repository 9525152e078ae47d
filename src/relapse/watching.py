"""This module is `relapse.watch`, which checks graphs in lockstep in the user's own process."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from relapse.judge.decision import decide
from relapse.judge.options import Options
from relapse.judge.traces import Traces, WatchedRun
from relapse.model.entries import Entry
from relapse.model.errors import CompilerFault
from relapse.model.outcome import Outcome
from relapse.model.program import Program
from relapse.model.trace import Replayed, Trace
from relapse.observe.tasks import Lockstep
from relapse.workflows.check.report import lines
from relapse.workflows.ranking.similar import similar_cases

log = logging.getLogger("relapse")


@dataclass
class Watch:
    """This holds what has been found so far."""

    replays: list[Replayed] = field(default_factory=list)
    seconds: float = 0.0  # the time that the replays took; it is set when the block ends
    compiling_seconds: float = 0.0  # the further time that compiling for them took

    @property
    def outcome(self) -> Outcome:
        traces = Traces({WatchedRun(): Trace(tuple(self.replays))})
        outcome = decide(Program.at(Entry(), "the watched block"), Options(), traces)
        assert isinstance(outcome, Outcome)  # a watched process is asked for no other run
        return outcome

    @property
    def answer(self) -> str:
        """Returns the answer as `relapse check` gives it: "absent", "present" or "untestable"."""
        return self.outcome.answer.value

    def __str__(self) -> str:
        outcome = self.outcome
        similar = similar_cases(Entry(), outcome.failure)[:1] if outcome.failure else ()
        return "\n".join(lines(outcome, similar))


@contextmanager
def watching(
    raises: bool, save_repro: str | Path | None, custom_ops: bool, memory_gb: float | None
) -> Iterator[Watch]:
    from relapse.observe.lockstep.attaching import attached  # here, since it imports torch

    watch = Watch()

    def report(replayed: Replayed) -> None:
        is_first = not any(one.failure and one.graph == replayed.graph for one in watch.replays)
        watch.replays.append(replayed)
        if replayed.failure and raises:
            raise CompilerFault(str(Watch([replayed])), replayed.failure)
        if replayed.failure and is_first:
            log.error("relapse.watch: %s", Watch([replayed]))

    plan = Lockstep(
        first=1,
        share=0.03,
        custom_ops=custom_ops,
        memory=int((memory_gb or 0) * 2**30),
        save_repro=str(Path(save_repro).absolute()) if save_repro else "",
    )
    with attached(plan, report) as checker:
        try:
            yield watch
        finally:
            watch.seconds, watch.compiling_seconds = checker.seconds, checker.compiling_seconds
    # A warning, since nothing less is shown by default, and silence would pass for agreement.
    log.warning("relapse.watch: %s", watch)
