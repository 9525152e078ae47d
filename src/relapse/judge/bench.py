"""This module runs a program, or source text in the place of its file, on a pool's build."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from relapse.judge.bug import Bug
from relapse.judge.judgement import judge
from relapse.judge.options import Options
from relapse.judge.pool import Pool
from relapse.judge.runs import Runs, sharing_kernels
from relapse.model.entries import Entry
from relapse.model.failure import Failure
from relapse.model.outcome import Outcome, State
from relapse.model.program import Program
from relapse.model.retries import Rate
from relapse.model.trace import Trace
from relapse.observe.tasks import RunPlainly
from relapse.process.runner import Runner
from relapse.process.tasks import Ending, Task

A = TypeVar("A")


class Bench:
    """Runs programs under the user's options. Any of the pool's threads may use it.

    A run has empty caches unless it is `sharing`. Then it has the kernels of the pool's other such
    runs, and torch's graph caches are off, which hides a bug that lies in one of those.
    """

    def __init__(self, pool: Pool, options: Options = Options()) -> None:  # noqa: B008
        self.pool, self.options = pool, options
        self.tries = 0  # the compiled runs that its judgements have made
        self._outcomes: dict[object, Outcome] = {}

    def under(self, options: Options) -> "Bench":
        """Returns a bench on the same pool, with other options and nothing remembered."""
        return Bench(self.pool, options)

    def judge(
        self,
        program: Program,
        source: str | None = None,
        *,
        attempts: int | None = None,
        limit: float | None = None,
        sharing: bool = False,
        afresh: bool = False,
    ) -> Outcome:
        """Judges a program, or `source` in the place of its file.

        The outcome of a `source` is remembered, and is given again unless it is a pass that rests
        on too few tries. A judgement that is made `afresh` neither reads nor changes that memory.
        `attempts` and `limit` overrule the options.
        """
        own = self.options
        options = replace(own, attempts=attempts or own.attempts, limit=limit or own.limit)
        if source is None:
            return self._counted(self.pool.judge(program, options))
        key = repr(program), source, sharing
        known = None if afresh else self._outcomes.get(key)
        if known and (known.state is not State.PASSES or known.tries >= (options.attempts or 1)):
            return known
        with self._placed(program, source, sharing) as (runner, placed, _):
            outcome = self._counted(judge(placed, runner, options.quiet))
        if not afresh:
            self._outcomes[key] = outcome
        return outcome

    def measure(self, bug: Bug, program: Program, seen_on: int) -> Rate:
        """Measures how often a program shows `bug`, going on from the try that it was `seen_on`."""
        bench = self.under(replace(self.options, keep=None))
        return bug.measure(lambda attempts: bench.judge(program, attempts=attempts), seen_on)

    @contextmanager
    def runs(self, program: Program, source: str, *, sharing: bool = False) -> Iterator[Runs]:
        """Makes the eager run of `source`, and lends what makes the runs that follow it."""
        with self._placed(program, source, sharing) as (runner, placed, space):
            yield Runs(placed, runner, self.options.quiet, space)

    def eager(self, program: Program, source: str, *, sharing: bool = False) -> Trace:
        with self.runs(program, source, sharing=sharing) as runs:
            return runs.eager

    def plainly(
        self, program: Program, source: str, *, limit: float | None = None
    ) -> Failure | None:
        """Returns how `source` fails when nothing is seeded, intercepted or compared."""
        ending = self.perform_on(program, source, RunPlainly, limit=limit)
        return ending.death or ending.answer

    def perform_on(
        self,
        program: Program,
        source: str,
        task_for: Callable[[Entry], Task[A]],
        *,
        limit: float | None = None,
    ) -> Ending[A]:
        """Performs a task that runs `source`."""
        with self._placed(program, source, sharing=False) as (runner, placed, space):
            task, env = task_for(placed.entry), placed.settings.env
            return runner.run(task, space / "run", limit=limit or self.options.limit, env=env)

    def perform(self, task: Task[A], *, limit: float | None = None) -> A | None:
        """Performs a task in a fork. Its answer is None if that process died."""
        with self.pool.runner("fork") as runner, runner.workspace() as space:
            return runner.run(task, space / "run", limit=limit or self.options.limit).answer

    def _counted(self, outcome: Outcome) -> Outcome:
        self.tries += outcome.tries
        return outcome

    @contextmanager
    def _placed(
        self, program: Program, source: str, sharing: bool
    ) -> Iterator[tuple[Runner, Program, Path]]:
        """Lends a runner, the program with `source` for its file, and a folder for its runs.

        The file has the same path each time, so the runner knows an eager run that it has made.
        """
        with self.pool.runner(program.isolation) as runner, runner.workspace("bench") as space:
            file = space / Path(program.entry.path).name
            file.write_text(source, encoding="utf-8")
            placed = replace(program, entry=replace(program.entry, path=str(file)))
            if sharing:
                placed = placed.under(sharing_kernels(placed.settings, self.pool.kernels))
            yield runner, placed, space
