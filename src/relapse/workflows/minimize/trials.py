"""Run candidates on a build, several at a time, and remember how each one went."""

import math
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import replace
from enum import Enum
from pathlib import Path
from queue import LifoQueue

from relapse.execution.runner import Runner
from relapse.execution.survey import Observations, RunPlainly, Survey
from relapse.execution.tasks import RunScript, ScriptAnswer
from relapse.model.errors import RelapseError
from relapse.model.failure import Failure
from relapse.model.finding import Answer, Finding
from relapse.model.machine import Build, Machine
from relapse.workflows.minimize.bug import CANDIDATE, Bug
from relapse.workflows.options import Options
from relapse.workflows.rates import Rate, measure_rate
from relapse.workflows.scripts import Script, judge_script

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
        self, build: Build, env: Mapping[str, str], folder: Path, options: Options, jobs: int
    ) -> None:
        self.jobs, self.options = jobs, options
        self.way = Way.SHARING
        self.bug: Bug | None = None
        self.rate: Rate | None = None  # measured only once the bug has been seen to miss
        self.deadline = math.inf  # on time.monotonic's clock
        self.compiled_runs = 0
        self.folder = folder  # where the script finds its own imports
        self._build, self._env = build, env
        self._eager_limit = self._compiled_limit = options.limit or math.inf
        self._needs_a_call = False
        self._eager: dict[str, ScriptAnswer] = {}
        self._surveys: dict[str, Observations] = {}
        self._findings: dict[str, Finding] = {}

        self._resources = ExitStack()
        self._kernels = self._resources.enter_context(
            tempfile.TemporaryDirectory(prefix="relapse-")
        )
        self._runners: dict[tuple[int, Way], Runner] = {}
        self._closing, self._lock = False, threading.Lock()
        self._idle: LifoQueue[int] = LifoQueue()
        for slot in reversed(range(jobs)):
            self._idle.put(slot)
        self.pool: Executor = ThreadPoolExecutor(jobs)

    def __enter__(self) -> "Trials":
        return self

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._closing = True
        for runner in self._runners.values():
            runner.interrupt()
        self.pool.shutdown(cancel_futures=True)
        self._resources.close()

    @property
    def candidates(self) -> list[str]:
        """Each source that has been run, in order."""
        return list(self._eager)

    @property
    def machine(self) -> Machine:
        with self.runner(Way.SHARING) as runner:
            return runner.machine

    def start(self) -> None:
        """Have every worker warm its parent at once, and not each when it is first needed."""
        list(self.pool.map(self._run_eager, ["import torch"] * self.jobs))

    def aim_at(self, bug: Bug, source: str, seconds: float) -> None:
        """`source` showed the bug in that time. A candidate that takes far longer is stuck."""
        self.bug = bug
        self._needs_a_call = bool(self.eager(source).events)
        if bug.failure.kind != "timeout":
            self._compiled_limit = min(self._compiled_limit, 30 + 3 * seconds)
        started = time.monotonic()
        self._run_eager(source)
        self._eager_limit = min(self._eager_limit, 5 + 5 * (time.monotonic() - started))

    def eager(self, source: str) -> ScriptAnswer:
        if source not in self._eager:
            self._eager[source] = self._run_eager(source)
        return self._eager[source]

    def survey(self, source: str) -> Observations:
        if source not in self._surveys:
            seen = None
            with self._excusing(), self._placed(source, Way.SHARING) as (runner, task, space):
                seen = runner.run(Survey(task), space, limit=_seconds(3 * self._eager_limit)).answer
            self._surveys[source] = seen or Observations()
        return self._surveys[source]

    def works(self, source: str) -> bool:
        self._mind_the_time()
        if self.bug and not self.bug.could_show_in(source):
            return False
        answer = self.eager(source)
        return not answer.failure and (bool(answer.events) or not self._needs_a_call)

    def shows(self, source: str) -> bool:
        return self.works(source) and self._is_the_bug(self.finding(source), source)

    def finding(self, source: str) -> Finding:
        if source not in self._findings:
            self._findings[source] = self._judge(source, self._attempts)
        return self._findings[source]

    def look_again(self, source: str, attempts: int) -> Finding:
        self._findings[source] = self._judge(source, attempts)
        return self._findings[source]

    def turns_out_flaky(self, source: str, runs: int) -> bool:
        """Rerun a candidate that showed the bug. After a miss, every later one gets its retries."""
        if self.rate or self.options.attempts or not self.bug or self.bug.failure.kind == "timeout":
            return False
        reruns = self.pool.map(lambda _: self._judge(source, 1), range(runs))
        if all([self._is_the_bug(finding, source) for finding in reruns]):  # noqa: C419
            return False
        self._mind_the_time()
        self.measure(source, seen_on=2)
        self._findings = {s: f for s, f in self._findings.items() if self._is_the_bug(f, s)}
        return True

    def measure(self, source: str, seen_on: int) -> None:
        failure = self.finding(source).failure
        with self._placed(source, self.way) as (runner, task, _):
            self.rate = measure_rate(self._script(task), runner, self.options, failure, seen_on)
        self.compiled_runs += self.rate.tries

    def plainly(self, source: str) -> Failure | None:
        """How it ends under a new `python` with nothing of Relapse's in the way."""
        with self._placed(source, Way.SPAWN) as (runner, task, space):
            alone = RunPlainly(path=task.path, folder=task.folder, record="", compiled=True)
            limit = self.options.limit and 2 * self.options.limit + 60
            ending = runner.run(alone, space, limit=limit)
        return ending.answer.failure if ending.answer else ending.death

    @property
    def _attempts(self) -> int:
        if self.options.attempts or not self.rate:
            return self.options.attempts or 1
        needed = math.log(1 - _SEARCH_CONFIDENCE) / math.log1p(-self.rate.hits / self.rate.tries)
        return min(math.ceil(needed) + 1, _MOST_SEARCH_ATTEMPTS)

    def _is_the_bug(self, finding: Finding, source: str) -> bool:
        assert self.bug
        return finding.answer is Answer.PRESENT and self.bug.is_shown_by(finding.failure, source)

    def _mind_the_time(self) -> None:
        if time.monotonic() >= self.deadline:
            raise OutOfTime

    def _run_eager(self, source: str) -> ScriptAnswer:
        with self._excusing(), self._placed(source, Way.SHARING) as (runner, task, space):
            ending = runner.run(task, space, limit=_seconds(self._eager_limit))
            return ending.answer or ScriptAnswer(failure=ending.death)
        return ScriptAnswer(failure=Failure("exit", "unrecorded"))

    def _excusing(self) -> AbstractContextManager[None]:
        """A candidate may be too strange to record. That rules it out, and the search goes on."""
        return suppress(RelapseError) if self.bug else nullcontext()

    def _judge(self, source: str, attempts: int) -> Finding:
        self._mind_the_time()
        limit = self._compiled_limit
        if self.bug and self.bug.failure.kind != "timeout":  # or a run cut short would be the bug
            limit = min(limit, max(self.deadline - time.monotonic(), 1))
        options = replace(self.options, attempts=attempts, limit=_seconds(limit))
        finding = Finding(Answer.UNTESTABLE, "it could not be recorded")
        with self._excusing(), self._placed(source, self.way) as (runner, task, _):
            finding = judge_script(self._script(task), runner, options)
        self.compiled_runs += finding.tries
        return finding

    def _script(self, task: RunScript) -> Script:
        return Script(Path(task.path), folder=self.folder)

    @contextmanager
    def _placed(self, source: str, way: Way) -> Iterator[tuple[Runner, RunScript, Path]]:
        """A runner, the task of running `source` eager, and a folder for that run."""
        with self.runner(way) as runner, runner.workspace() as space:
            (space / CANDIDATE).write_text(source, encoding="utf-8")
            task = RunScript(
                path=str(space / CANDIDATE), folder=str(self.folder), record=str(space / "record")
            )
            yield runner, task, space / "run"

    @contextmanager
    def runner(self, way: Way) -> Iterator[Runner]:
        slot = self._idle.get()
        try:
            with self._lock:
                if self._closing:
                    raise OutOfTime
                if (slot, way) not in self._runners:
                    self._runners[slot, way] = self._resources.enter_context(self._new(way, slot))
            yield self._runners[slot, way]
        finally:
            self._idle.put(slot)

    def _new(self, way: Way, slot: int) -> Runner:
        if way is Way.SPAWN:
            return Runner(self._build, isolation="spawn", env=self._env, gpu_slot=slot)
        # Kernels are filed by their content, so most of a candidate's are there already. Whole
        # graphs are not shared: a stale one is among the bugs that a script may be about.
        sharing = {
            "TORCHINDUCTOR_CACHE_DIR": f"{self._kernels}/inductor",
            "TRITON_CACHE_DIR": f"{self._kernels}/triton",
            "TORCHINDUCTOR_FX_GRAPH_CACHE": "0",
            "TORCHINDUCTOR_AUTOGRAD_CACHE": "0",
        }
        env = {**(sharing if way is Way.SHARING else {}), **self._env}
        return Runner(self._build, env=env, gpu_slot=slot)


def _seconds(limit: float) -> float | None:
    return limit if math.isfinite(limit) else None
