"""This module keeps a build's runners, and the threads that keep them busy."""

import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from queue import LifoQueue
from typing import TypeVar

from relapse.judge.judgement import judge
from relapse.judge.options import Options
from relapse.model.errors import RelapseError
from relapse.model.machine import Build, Machine
from relapse.model.outcome import Outcome
from relapse.model.program import Isolation, Program
from relapse.process.runner import Runner

T = TypeVar("T")
R = TypeVar("R")


class Pool:
    """Makes up to `jobs` runs at once. A runner starts when it is first needed, and is kept."""

    def __init__(
        self,
        build: Build = Build(),  # noqa: B008
        env: Mapping[str, str] | None = None,
        *,
        jobs: int = 1,
        isolation: Isolation = "fork",
        warm_up: bool = True,
        first_slot: int = 0,
    ) -> None:
        self.build, self.env, self.jobs = build, dict(env or {}), jobs
        self.threads = ThreadPoolExecutor(jobs)
        self._isolation, self._warm_up = isolation, warm_up
        self._runners: dict[tuple[int, Isolation], Runner] = {}
        self._open, self._lock, self._closing = ExitStack(), threading.Lock(), False
        self._kernels: Path | None = None
        self._idle: LifoQueue[int] = LifoQueue()
        for slot in reversed(range(first_slot, first_slot + jobs)):
            self._idle.put(slot)

    @classmethod
    def fit_for(
        cls, programs: Sequence[Program], build: Build, env: Mapping[str, str], jobs: int = 1
    ) -> "Pool":
        """Returns a pool that warms up only if there are enough programs to repay that."""
        many = len({program.entry.path for program in programs}) > 2
        return cls(build, env, jobs=jobs, isolation=programs[0].isolation, warm_up=many)

    def __enter__(self) -> "Pool":
        return self

    def __exit__(self, *exception: object) -> None:
        """Ends the runs that are still under way, so that Ctrl-C waits for none."""
        with self._lock:
            self._closing = True
        for runner in self._runners.values() if self._idle.qsize() < self.jobs else ():
            runner.interrupt()
        self.threads.shutdown(cancel_futures=True)
        self._open.close()

    @cached_property
    def machine(self) -> Machine:
        """Describes the build's machine. It raises CannotTell if torch does not import."""
        with self.runner() as runner:
            return runner.machine

    @property
    def kernels(self) -> Path:
        """Returns the folder in which runs may share compiled kernels. It goes with the pool."""
        with self._lock:
            if self._kernels is None:
                made = tempfile.TemporaryDirectory(prefix="relapse-", ignore_cleanup_errors=True)
                self._kernels = Path(self._open.enter_context(made))
            return self._kernels

    def judge(self, program: Program, options: Options = Options()) -> Outcome:  # noqa: B008
        with self.runner(program.isolation) as runner:
            return judge(program, runner, options)

    def each(self, work: Callable[[T], R], items: Iterable[T]) -> Iterator[tuple[T, R]]:
        """Yields each item with its result, in the order in which they are done."""
        futures = {self.threads.submit(work, item): item for item in items}
        return ((futures[future], future.result()) for future in as_completed(futures))

    @contextmanager
    def runner(self, isolation: Isolation | None = None) -> Iterator[Runner]:
        """Lends a runner, and waits for one if all are busy."""
        key = self._idle.get(), isolation or self._isolation
        try:
            with self._lock:
                if self._closing:
                    raise RelapseError("The run was interrupted.")
                if key not in self._runners:
                    runner = Runner(
                        self.build,
                        isolation=key[1],
                        warm_up=self._warm_up,
                        env=self.env,
                        gpu_slot=key[0],
                    )
                    self._runners[key] = self._open.enter_context(runner)
            yield self._runners[key]
        finally:
            self._idle.put(key[0])
