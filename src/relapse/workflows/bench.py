"""Run source text that has no file of its own, in the place of a program's."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from relapse.judge.judgement import judge
from relapse.judge.options import Options
from relapse.judge.pool import Pool
from relapse.judge.runs import Runs
from relapse.model.failure import Failure
from relapse.model.outcome import Outcome
from relapse.model.program import Isolation, Program
from relapse.model.trace import Call, Trace
from relapse.observe.tasks import RunPlainly
from relapse.process.runner import Runner
from relapse.process.tasks import Ending, Task
from relapse.source.candidate import Candidate
from relapse.source.observations import Observations
from relapse.workflows.minimize.tasks import Survey

A = TypeVar("A")


class Bench:
    """One runner and one folder. The runs on it share compiled kernels, but no graph."""

    def __init__(self, runner: Runner, space: Path, options: Options) -> None:
        self.limit = options.limit
        self._runner, self._space, self._options = runner, space, options
        self._latest = Trace()

    @classmethod
    @contextmanager
    def of(cls, pool: Pool, isolation: Isolation, options: Options) -> Iterator["Bench"]:
        with pool.runner(isolation) as runner, runner.workspace() as space:
            yield cls(runner, space, replace(options, say=lambda _: None))

    def runs(self, program: Program, source: str) -> Runs:
        return Runs(self._placed(program, source), self._runner, self._options, self._space)

    def works(self, program: Program, source: str) -> bool:
        return not self.runs(program, source).eager.failure

    def judge(self, program: Program, source: str) -> Outcome:
        outcome = judge(self._placed(program, source), self._runner, self._options)
        self._latest = outcome.trace
        return outcome

    def survey(self, program: Program, source: str) -> Candidate:
        task, env = Survey(self._placed(program, source).entry), program.settings.env
        seen = self._runner.run(task, self._space / "run", limit=self.limit, env=env).answer
        return Candidate(source, seen or Observations())

    def perform(self, task: Task[A]) -> A | None:
        """None if its process died."""
        return self.ending(task, self.limit).answer

    def ending(self, task: Task[A], limit: float | None) -> Ending[A]:
        return self._runner.run(task, self._space / "run", limit=limit)

    def plainly(self, program: Program, source: str) -> Failure | None:
        """How it ends when nothing is seeded, intercepted or compared."""
        placed = self._placed(program, source)
        task, env = RunPlainly(placed.entry), placed.settings.env
        ending = self._runner.run(task, self._space / "run", limit=self.limit, env=env)
        return ending.death or ending.answer

    def failure_of_a_call(self, failure: Failure) -> Failure:
        """What the latest judgement saw of a repro's wrong result in the compiled calls."""
        for call in self._latest.all(Call) if failure.kind == "mismatch" else ():
            found = [d for d in call.differences if d.distance > 1 and d.aspect == failure.name]
            if found and call.kind != "result":
                return call.blamed_for(Failure.mismatch(found[:1], call.label))
        return failure

    def _placed(self, program: Program, source: str) -> Program:
        file, kernels = self._space / Path(program.entry.path).name, self._space / "kernels"
        file.write_text(source, encoding="utf-8")
        for graphs in ("fxgraph", "aotautograd", "dynamo"):
            shutil.rmtree(kernels / graphs, ignore_errors=True)
        caches = {"TORCHINDUCTOR_CACHE_DIR": str(kernels), "TRITON_CACHE_DIR": f"{kernels}/triton"}
        program = replace(program, entry=replace(program.entry, path=str(file)))
        return program.under(replace(program.settings, env={**program.settings.env, **caches}))
