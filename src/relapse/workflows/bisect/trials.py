"""Try the target on one build, and keep the answer so that a bisection can resume."""

import json
import os
import platform
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from relapse import __version__
from relapse.builds.environments import environment
from relapse.builds.source import Source, say
from relapse.judge.judgement import digests_of
from relapse.judge.options import Options
from relapse.judge.pool import Pool
from relapse.judge.rates import MOST_RUNS, measure_rate
from relapse.model.errors import CannotTell, RelapseError
from relapse.model.machine import Machine
from relapse.model.outcome import Outcome, State
from relapse.model.program import Target
from relapse.model.trace import Trace
from relapse.process.environment import cache_folder
from relapse.storage import first_release
from relapse.storage.conversion import from_json, to_json
from relapse.storage.digests import own_files, short_hash
from relapse.storage.files import write_whole
from relapse.workflows.check import check
from relapse.workflows.run import digest_under

SCHEMA = 2
_MOST_TRIES = 10**6
_TELLING = ("CXX", "CC", "LD_", "PYTHONPATH", "ATEN_", "CUDA_", "OMP_", "TORCH", "PYTORCH_")


@dataclass(frozen=True)
class Trial:
    outcome: Outcome
    machine: Machine | None = None  # None if the build did not install or import
    measured: bool = False  # the outcome's rate was

    @property
    def is_lasting(self) -> bool:
        """A cut download, a full disk or a slow hour says nothing about the next time."""
        state, failure = self.outcome.state, self.outcome.failure
        decided = state in (State.PASSES, State.BUG)
        return decided or bool(failure and state is not State.VOID and failure.kind != "timeout")

    @property
    def is_sound(self) -> bool:
        """Could this have been stored? It raises RelapseError where the version is none."""
        outcome, rate = self.outcome, self.outcome.rate
        return bool(
            self.machine
            and self.machine.version
            and (outcome.failure is None) == (outcome.state is State.PASSES)
            and outcome.tries >= (outcome.state in (State.PASSES, State.BUG))
            and (rate is None or 0 < rate.hits <= rate.tries <= _MOST_TRIES)
        )


@dataclass(frozen=True)
class Question:
    """All that bears on an answer, but for the build."""

    target: Target
    options: Options = Options()
    env: Mapping[str, str] = field(default_factory=dict)
    packages: tuple[str, ...] = ()

    def key(self) -> str:
        """It names the folder of answers, as it has since the first release."""
        entry = self.target.programs[0].entry
        files = sorted(own_files(entry).items()) if entry.folder else []
        variables = sorted(item for item in os.environ.items() if item[0].startswith(_TELLING))
        options = first_release.OPTIONS.format(self.options, self.options.comparison)
        rest = repr((sorted(self.env.items()), sorted(self.packages), variables))[1:]
        place = (__version__, sys.version, platform.node())
        digest = first_release.target_digest(self.target)
        return short_hash(
            first_release.Verbatim(f"({digest!r}, {files!r}, ({options}, {rest}, {place!r})")
        )

    def digests(self) -> list[str]:
        """An answer that was given under other tolerances or options is none to this question."""
        return [digest_under(p, self.options) for p in self.target.programs if p.role == "compiled"]


class Trials:
    """With `fresh`, answers from earlier commands are replaced, not reused."""

    def __init__(self, question: Question, *, fresh: bool = False) -> None:
        self.question = question
        self._key, self._digests = question.key(), question.digests()
        self._folder = cache_folder("bisections") / self._key
        for stale in self._folder.glob("*.json") if fresh else ():
            stale.unlink()

    def recall(self, source: Source) -> Trial | None:
        """A file that is damaged, or in another format, only costs a new trial."""
        with suppress(OSError, ValueError, KeyError, TypeError, RecursionError, RelapseError):
            data = json.loads(self._file(source).read_bytes())
            if data["schema"] == 1 and data["answer"] == "present":  # its other answers were laxer
                outcome = from_json({**data, "state": State.BUG}, Outcome)
                trial = Trial(outcome, from_json(data["machine"], Machine), bool(outcome.rate))
            elif data["schema"] == SCHEMA and data["digests"] == self._digests:
                trial = from_json(data, Trial)
            else:
                return None
            sources = trial.outcome.sources
            return trial if trial.is_sound and sources == digests_of(tuple(sources)) else None
        return None

    def run(self, source: Source, earlier: Trial | None, tries: int | None, rate: bool) -> Trial:
        """Add to the `earlier` tries, up to `tries`. With `rate`, see how often a failure shows."""
        target, options = self.question.target, self.question.options
        done = earlier.outcome.tries if earlier else 0
        try:
            with (
                environment(source, self.question.packages) as build,
                Pool.fit_for(target.programs, build, self.question.env) as pool,
            ):
                machine = pool.machine
                if earlier and earlier.outcome.state is State.BUG:
                    trial = earlier
                else:
                    keep = options.keep and options.keep / source.version
                    rest = replace(options, attempts=tries and tries - done, keep=keep)
                    outcome = check(target, pool, rest)
                    trial = Trial(replace(outcome, tries=done + outcome.tries), machine)
                    self._remember(source, trial)
                if rate and trial.outcome.state is State.BUG:
                    say(f"  it fails; measuring how often, in up to {MOST_RUNS} runs")
                    measured = measure_rate(target.programs[0], options, trial.outcome, pool.judge)
                    trial = Trial(replace(trial.outcome, rate=measured), machine, measured=True)
                    self._remember(source, trial)
                return trial
        except CannotTell as error:
            return Trial(Outcome(State.VOID, str(error)))

    def _remember(self, source: Source, trial: Trial) -> None:
        if self.question.key() != self._key:
            raise RelapseError(
                f"{self.question.target.name} was edited during the bisection, so its answers "
                "would not be about one program. Run the command again."
            )
        if trial.machine and trial.is_lasting:
            data = to_json(replace(trial, outcome=replace(trial.outcome, trace=Trace())))
            write_whole(
                self._file(source), json.dumps({**data, "digests": self._digests, "schema": SCHEMA})
            )

    def _file(self, source: Source) -> Path:
        return self._folder / f"{source.version}-{short_hash(source)}.json"
