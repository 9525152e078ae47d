"""Tries the target on one build, and keeps the answer so that a bisection can resume."""

import json
import os
import platform
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from relapse.builds.environments import environment
from relapse.builds.source import Source, say
from relapse.judge.bench import Bench
from relapse.judge.bug import MOST_RUNS, Bug
from relapse.judge.judgement import digests_of
from relapse.judge.options import Options
from relapse.judge.pool import Pool
from relapse.model.errors import CannotTell, RelapseError
from relapse.model.machine import Machine
from relapse.model.outcome import Outcome, State
from relapse.model.program import Target
from relapse.model.results import JUDGE
from relapse.model.trace import Trace
from relapse.process.environment import cache_folder
from relapse.storage import migrate
from relapse.storage.abridging import to_json
from relapse.storage.conversion import from_json
from relapse.storage.digests import short_hash
from relapse.storage.files import write_whole
from relapse.storage.own_files import own_files
from relapse.storage.spelling import spelled
from relapse.workflows.check.checking import check
from relapse.workflows.run.testing import digest_under

SCHEMA = 3
_MOST_TRIES = 10**6
_RELEVANT_VARIABLES = (
    "CXX",
    "CC",
    "LD_",
    "PYTHONPATH",
    "ATEN_",
    "CUDA_",
    "OMP_",
    "TORCH",
    "PYTORCH_",
)


@dataclass(frozen=True)
class BuildAnswer:
    """Holds what one build answered."""

    outcome: Outcome
    machine: Machine | None = None  # None if the build did not install or import
    measured: bool = False  # True once the rate of its failure has been measured

    @property
    def is_lasting(self) -> bool:
        """Says whether it holds for the next time, as a full disk or a slow hour does not."""
        state, failure = self.outcome.state, self.outcome.failure
        decided = state in (State.PASSES, State.BUG)
        return decided or bool(failure and state is not State.VOID and failure.kind != "timeout")

    @property
    def is_sound(self) -> bool:
        """Says whether Relapse could have stored this. A malformed version raises RelapseError."""
        outcome, rate = self.outcome, self.outcome.rate
        return bool(
            self.machine
            and self.machine.version
            and (outcome.failure is None) == (outcome.state is State.PASSES)
            and outcome.tries >= (1 if outcome.state in (State.PASSES, State.BUG) else 0)
            and (rate is None or 0 < rate.hits <= rate.tries <= _MOST_TRIES)
        )


@dataclass(frozen=True)
class Question:
    """Holds all that bears on an answer, but for the build."""

    target: Target
    options: Options = Options()
    env: Mapping[str, str] = field(default_factory=dict)
    packages: tuple[str, ...] = ()

    def key(self) -> str:
        """Names the folder of answers. Relapse's version is no part of it, so they outlast one."""
        programs = [program for program in self.target.programs if program.role == "compiled"]
        entry = programs[0].entry
        files = sorted(own_files(entry).items()) if entry.folder else []
        signatures = [spelled(program.signatures) for program in programs]
        place = (sys.version, platform.node())
        asked = (self.digests(), signatures, files, self._options(), self._setting(), place)
        return short_hash(json.dumps(asked, default=os.fsdecode))

    def former_key(self) -> str:
        """Names the folder in which earlier releases kept the answers."""
        return migrate.bisection_key(self.target, self._options(), self._setting())

    def _options(self) -> tuple[object, ...]:
        options, comparison = self.options, self.options.comparison
        running = (options.attempts, options.limit, options.keep, options.device, options.match)
        return (*running, comparison.rtol, comparison.atol, comparison.strides)

    def _setting(self) -> tuple[object, ...]:
        variables = sorted(
            item for item in os.environ.items() if item[0].startswith(_RELEVANT_VARIABLES)
        )
        return sorted(self.env.items()), sorted(self.packages), variables

    def digests(self) -> list[str]:
        """Returns the digests of its programs, under the tolerances and options that it has."""
        return [digest_under(p, self.options) for p in self.target.programs if p.role == "compiled"]


class AnswerStore:
    """Keeps the answers to one question. With `fresh`, it drops those of earlier commands."""

    def __init__(self, question: Question, *, fresh: bool = False) -> None:
        self.question = question
        self._key, self._digests = question.key(), question.digests()
        self._folder = cache_folder("bisections") / self._key
        self._folders = (self._folder, self._folder.with_name(question.former_key()))
        for folder in self._folders if fresh else ():
            for stale in folder.glob("*.json"):
                stale.unlink()

    def recall(self, source: Source) -> BuildAnswer | None:
        """Finds the stored answer that still holds. A damaged file only costs a new run."""
        files = [folder / _file_name(source) for folder in self._folders]
        with suppress(OSError, ValueError, KeyError, TypeError, RecursionError, RelapseError):
            content = next(filter(Path.exists, files), files[0]).read_bytes()
            data = migrate.bisection_answer(migrate.loads(content), self._digests)
            if data["schema"] != SCHEMA or data["digests"] != self._digests:
                return None
            answer = from_json(data, BuildAnswer)
            if answer.outcome.state is State.PASSES and data["judge"] < JUDGE:
                say(f"{source.version}: an older judge saw no bug here, so it is tested again")
                return None
            sources = answer.outcome.sources
            return answer if answer.is_sound and sources == digests_of(tuple(sources)) else None
        return None

    def run(
        self, source: Source, earlier: BuildAnswer | None, tries: int | None, rate: bool
    ) -> BuildAnswer:
        """Adds to the `earlier` tries, up to `tries`. With `rate`, it measures a failure's rate."""
        target, options = self.question.target, self.question.options
        done = earlier.outcome.tries if earlier else 0
        try:
            with (
                environment(source, self.question.packages) as build,
                Pool.fit_for(target.programs, build, self.question.env) as pool,
            ):
                machine = pool.machine
                if earlier and earlier.outcome.state is State.BUG:
                    answer = earlier
                else:
                    keep = options.keep and options.keep / source.version
                    rest = replace(options, attempts=tries and tries - done, keep=keep)
                    outcome = check(target, pool, rest)
                    answer = BuildAnswer(replace(outcome, tries=done + outcome.tries), machine)
                    self._remember(source, answer)
                if rate and answer.outcome.state is State.BUG:
                    say(f"  it fails; measuring how often, in up to {MOST_RUNS} runs")
                    program, seen = target.programs[0], answer.outcome
                    bug = Bug.of(program, options, seen.failure)
                    measured = Bench(pool, options).measure(bug, program, seen.tries)
                    answer = BuildAnswer(
                        replace(answer.outcome, rate=measured), machine, measured=True
                    )
                    self._remember(source, answer)
                return answer
        except CannotTell as error:
            return BuildAnswer(Outcome(State.VOID, str(error)))

    def _remember(self, source: Source, answer: BuildAnswer) -> None:
        if self.question.key() != self._key:
            raise RelapseError(
                f"{self.question.target.name} was edited during the bisection, so its answers "
                "would not be about one program. Run the command again."
            )
        if answer.machine and answer.is_lasting:
            data = to_json(replace(answer, outcome=replace(answer.outcome, trace=Trace())))
            data |= {"digests": self._digests, "judge": JUDGE, "schema": SCHEMA}
            write_whole(self._folder / _file_name(source), json.dumps(data))


def _file_name(source: Source) -> str:
    return f"{source.version}-{short_hash(source)}.json"
