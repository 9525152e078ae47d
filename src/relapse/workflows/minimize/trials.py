"""Run candidates on a build, several at a time, and remember how each one went."""

import math
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import replace
from enum import Enum
from pathlib import Path

from relapse.judge import rates
from relapse.judge.judgement import judge
from relapse.judge.options import Options
from relapse.judge.pool import Pool
from relapse.judge.runs import Runs, sharing_kernels
from relapse.model.entries import Script, Surroundings
from relapse.model.errors import RelapseError
from relapse.model.failure import Failure
from relapse.model.outcome import Outcome, State
from relapse.model.program import Program
from relapse.model.retries import Rate, tries_needed
from relapse.model.settings import Settings
from relapse.model.trace import Trace
from relapse.observe.tasks import RunPlainly
from relapse.process.runner import Runner
from relapse.source.observations import Observations
from relapse.workflows.minimize.bug import CANDIDATE, Bug, rejection_in
from relapse.workflows.minimize.tasks import Survey

# A miss only leaves a line that could have gone, so the search need not be surer than this.
_SEARCH_CONFIDENCE = 0.9
_MOST_SEARCH_ATTEMPTS = 20


class Way(Enum):
    """How a candidate is run. The first is the quickest, and the last is closest to `python`."""

    SHARING = "a fork that shares compiled kernels"
    FORK = "a fork with empty caches"
    SPAWN = "a new interpreter"


class OutOfTime(Exception):
    """The budget is spent."""


class Trials:
    """The search's oracle. Until `bug` is set, it can judge candidates but not accept them."""

    def __init__(
        self,
        pool: Pool,
        folder: Path,
        options: Options,
        surroundings: Surroundings = Surroundings(),  # noqa: B008
        env: Mapping[str, str] | None = None,
    ) -> None:
        self.surroundings, self._settings = surroundings, Settings(env=env or {})
        self.pool, self.options = pool, options
        self.jobs, self.threads = pool.jobs, pool.threads
        self.way = Way.SHARING
        self.bug: Bug | None = None
        self.rate: Rate | None = None  # measured only once the bug has been seen to miss
        self.deadline = math.inf  # on time.monotonic's clock
        self.compiled_runs = 0
        self.folder = folder  # where the script finds its own imports
        self._eager_limit = self._compiled_limit = options.limit or math.inf
        self._needs_a_call = False
        self._eager: dict[str, Trace] = {}
        self._surveys: dict[str, Observations] = {}
        self._outcomes: dict[str, Outcome] = {}
        self._kernels = tempfile.TemporaryDirectory(prefix="relapse-", ignore_cleanup_errors=True)

    def __enter__(self) -> "Trials":
        return self

    def __exit__(self, *exception: object) -> None:
        self.pool.__exit__()
        self._kernels.cleanup()

    @property
    def candidates(self) -> list[str]:
        """Each source that has been run, in order."""
        return list(self._eager)

    def start(self) -> None:
        """Have every worker warm its parent at once, and not each when it is first needed."""
        list(self.threads.map(self._run_eager, ["import torch"] * self.jobs))

    def aim_at(self, bug: Bug, source: str, seconds: float) -> None:
        """`source` showed the bug in that time. A candidate that takes far longer is stuck."""
        self.bug = bug
        self._needs_a_call = bool(self.eager(source).calls)
        if bug.failure.kind != "timeout":
            self._compiled_limit = min(self._compiled_limit, 30 + 3 * seconds)
        started = time.monotonic()
        self._run_eager(source)
        self._eager_limit = min(self._eager_limit, 5 + 5 * (time.monotonic() - started))

    def eager(self, source: str) -> Trace:
        if source not in self._eager:
            self._eager[source] = self._run_eager(source)
        return self._eager[source]

    def survey(self, source: str) -> Observations:
        if source not in self._surveys:
            seen, limit = None, _seconds(3 * self._eager_limit)
            with self._excusing(), self._placed(source, Way.SHARING) as (runner, program, space):
                seen = runner.run(
                    Survey(program.entry), space / "run", limit=limit, env=self._settings.env
                ).answer
            self._surveys[source] = seen or Observations()
        return self._surveys[source]

    def works(self, source: str) -> bool:
        """Where the bug is a missing rejection, eager may end with that."""
        self._mind_the_time()
        if self.bug and not self.bug.could_show_in(source):
            return False
        trace = self.eager(source)
        excused = self.bug and self.bug.failure.name == "raises" and rejection_in(trace)
        return bool(excused or not trace.failure) and (bool(trace.calls) or not self._needs_a_call)

    def shows(self, source: str) -> bool:
        return self.works(source) and self._is_the_bug(self.outcome(source), source)

    def outcome(self, source: str) -> Outcome:
        if source not in self._outcomes:
            self._outcomes[source] = self._judge(source, self._attempts)
        return self._outcomes[source]

    def look_again(self, source: str, attempts: int) -> Outcome:
        self._outcomes[source] = self._judge(source, attempts)
        return self._outcomes[source]

    def turns_out_flaky(self, source: str, runs: int) -> bool:
        """Rerun a candidate that showed the bug. After a miss, every later one gets its retries."""
        if self.rate or self.options.attempts or not self.bug or self.bug.failure.kind == "timeout":
            return False
        reruns = self.threads.map(lambda _: self._judge(source, 1), range(runs))
        if all([self._is_the_bug(outcome, source) for outcome in reruns]):  # noqa: C419
            return False
        self._mind_the_time()
        self.measure(source, seen_on=2)
        self._outcomes = {s: o for s, o in self._outcomes.items() if self._is_the_bug(o, s)}
        return True

    def measure(self, source: str, seen_on: int) -> None:
        bug = replace(self.outcome(source), tries=seen_on)
        with self._placed(source, self.way) as (runner, program, _):
            self.rate = rates.measure_rate(
                program, self.options, bug, lambda p, o: judge(p, runner, o)
            )
        self.compiled_runs += self.rate.tries

    def plainly(self, source: str) -> Failure | None:
        """How it ends under a new `python` with nothing of Relapse's in the way."""
        limit = self.options.limit and 2 * self.options.limit + 60
        with self._placed(source, Way.SPAWN) as (runner, program, space):
            ending = runner.run(
                RunPlainly(program.entry), space / "run", limit=limit, env=self._settings.env
            )
        return ending.death or ending.answer

    @property
    def _attempts(self) -> int:
        if self.options.attempts or not self.rate:
            return self.options.attempts or 1
        needed = tries_needed(self.rate.hits / self.rate.tries, _SEARCH_CONFIDENCE)
        return min(needed + 1, _MOST_SEARCH_ATTEMPTS)

    def _is_the_bug(self, outcome: Outcome, source: str) -> bool:
        assert self.bug
        return outcome.state is State.BUG and self.bug.is_shown_by(outcome.failure, source)

    def _mind_the_time(self) -> None:
        if time.monotonic() >= self.deadline:
            raise OutOfTime

    def _run_eager(self, source: str) -> Trace:
        options = Options(limit=_seconds(self._eager_limit))
        with self._excusing(), self._placed(source, Way.SHARING) as (runner, program, space):
            return Runs(program, runner, options, space).eager
        return Trace(death=Failure("exit", "unrecorded"))

    def _excusing(self) -> AbstractContextManager[None]:
        """A candidate may be too strange to record. That rules it out, and the search goes on."""
        return suppress(RelapseError) if self.bug else nullcontext()

    def _judge(self, source: str, attempts: int) -> Outcome:
        self._mind_the_time()
        limit = self._compiled_limit
        if self.bug and self.bug.failure.kind != "timeout":  # or a run cut short would be the bug
            limit = min(limit, max(self.deadline - time.monotonic(), 1))
        options = replace(
            self.options, attempts=attempts, limit=_seconds(limit), say=lambda _: None
        )
        with self._placed(source, self.way) as (runner, program, _):
            outcome = judge(program, runner, options)
        self.compiled_runs += outcome.tries
        return outcome

    @contextmanager
    def _placed(self, source: str, way: Way) -> Iterator[tuple[Runner, Program, Path]]:
        """A runner, `source` as a program, and a folder for its runs."""
        with (
            self.pool.runner("spawn" if way is Way.SPAWN else "fork") as runner,
            runner.workspace() as space,
        ):
            (space / CANDIDATE).write_text(source, encoding="utf-8")
            program = Program.at(
                Script(
                    path=str(space / CANDIDATE),
                    folder=str(self.folder),
                    surroundings=self.surroundings,
                ),
                CANDIDATE,
            )
            shared = sharing_kernels(self._settings, Path(self._kernels.name))
            yield runner, program.under(shared if way is Way.SHARING else self._settings), space


def _seconds(limit: float) -> float | None:
    return limit if math.isfinite(limit) else None
