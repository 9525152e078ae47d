"""This module is `relapse.watch`, which checks graphs in lockstep in the user's own process."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from relapse.judge import watched
from relapse.model.entries import Entry
from relapse.model.errors import CompilerFault
from relapse.model.outcome import Outcome
from relapse.model.trace import Replayed, Trace
from relapse.observe.tasks import WATCHING
from relapse.workflows.check.report import lines
from relapse.workflows.ranking.resembling import similar_cases

log = logging.getLogger("relapse")


@dataclass
class Watch:
    """This holds what has been found so far."""

    every_call: bool = False
    records: list[object] = field(default_factory=list, repr=False)
    calls: int = 0  # of compiled graphs, whether they were compared or not
    seconds: float = 0.0  # the time that the replays took; it is set when the block ends
    compiling_seconds: float = 0.0  # the further time that compiling for them took

    @property
    def replays(self) -> list[Replayed]:
        return Trace(tuple(self.records)).all(Replayed)

    @property
    def outcome(self) -> Outcome:
        trace = Trace(tuple(self.records))
        return watched.outcome_of(trace, self.calls, every_call=self.every_call)

    @property
    def answer(self) -> str:
        """Returns the answer as `relapse check` gives it: "absent", "present" or "untestable"."""
        return self.outcome.answer.value

    @property
    def left_out(self) -> int:
        """Counts the calls that were not compared."""
        return self.calls - self.outcome.compared.calls

    def __str__(self) -> str:
        return _worded(self.outcome)


@contextmanager
def watching(
    raises: bool,
    every_call: bool,
    save_repro: str | Path | None,
    custom_ops: bool,
    memory_gb: float | None,
) -> Iterator[Watch]:
    from relapse.observe.lockstep.attaching import attached  # here, since it imports torch

    watch, faulty = Watch(every_call), set[int]()

    def count() -> None:
        watch.calls += 1

    def write(record: object) -> None:
        watch.records.append(record)
        if not (isinstance(record, Replayed) and (failure := record.failure)):
            return
        if raises or record.graph not in faulty:
            faulty.add(record.graph)
            said = _worded(replace(watch.outcome, reason=str(failure), failure=failure))
            if raises:
                raise CompilerFault(said, failure)
            log.error("relapse.watch: %s", said)

    plan = replace(
        WATCHING,
        every_call=every_call,
        custom_ops=custom_ops,
        memory=int((memory_gb or 0) * 2**30),
        save_repro=str(Path(save_repro).absolute()) if save_repro else "",
    )
    with attached(plan, write, count) as checker:
        try:
            yield watch
        finally:
            watch.seconds, watch.compiling_seconds = checker.seconds, checker.compiling_seconds
            # A warning, since nothing less is shown by default, and silence would pass for
            # agreement.
            log.warning("relapse.watch: %s", watch)


def _worded(outcome: Outcome) -> str:
    similar = similar_cases(Entry(), outcome.failure)[:1] if outcome.failure else ()
    return "\n".join(lines(outcome, similar))
