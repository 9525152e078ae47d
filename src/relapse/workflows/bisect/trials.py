"""Try the target on one build, and keep the answer so that a bisection can resume."""

import ast
import hashlib
import json
import os
import platform
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from relapse import __version__
from relapse.builds.environments import environment
from relapse.builds.source import Source, say
from relapse.execution.environment import cache_folder
from relapse.model.errors import CannotTell, RelapseError
from relapse.model.finding import Answer, Finding
from relapse.model.machine import Machine
from relapse.workflows import store
from relapse.workflows.check import Target, check, digest_of, name_of, runner_for
from relapse.workflows.options import Options
from relapse.workflows.rates import MOST_RUNS, Rate, measure_rate
from relapse.workflows.scripts import Script

SCHEMA = 1
_TELLING_VARIABLES = (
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
class Trial:
    finding: Finding
    machine: Machine | None = None  # None if the build did not install or import
    rate: Rate | None = None

    @property
    def is_lasting(self) -> bool:
        """A cut download, a full disk or a slow hour says nothing about the next time."""
        failure = self.finding.failure
        if self.finding.answer is not Answer.UNTESTABLE:
            return True
        return bool(failure and not failure.blames_machine and failure.kind != "timeout")


@dataclass(frozen=True)
class Question:
    """All that bears on an answer, but for the build."""

    target: Target
    options: Options = Options()
    env: Mapping[str, str] = field(default_factory=dict)
    packages: tuple[str, ...] = ()

    def key(self) -> str:
        target = self.target
        files = _neighbours(target.path) if isinstance(target, Script) else {}
        variables = [item for item in os.environ.items() if item[0].startswith(_TELLING_VARIABLES)]
        settings = (
            self.options,
            sorted(self.env.items()),
            sorted(self.packages),
            sorted(variables),
        )
        place = (__version__, sys.version, platform.node())
        return _hash((digest_of(target), sorted(files.items()), settings, place))


class Bench:
    """With `fresh`, answers from earlier commands are replaced, not reused."""

    def __init__(self, question: Question, *, fresh: bool = False) -> None:
        self.question = question
        self._key = question.key()
        self._folder = cache_folder("bisections") / self._key
        for stale in self._folder.glob("*.json") if fresh else ():
            stale.unlink()

    def recall(self, source: Source) -> Trial | None:
        """A file that is cut short, or in another format, only costs a new trial."""
        with suppress(OSError, ValueError, KeyError, TypeError):
            data = json.loads(self._file(source).read_bytes())
            if data["schema"] == SCHEMA:
                failure = data["failure"] and store.failure_from_json(data["failure"])
                answer, notes = Answer(data["answer"]), tuple(data["notes"])
                finding = Finding(answer, data["reason"], failure, data["tries"], notes)
                machine = store.machine_from_json(data["machine"])
                return Trial(finding, machine, data["rate"] and Rate(*data["rate"]))
        return None

    def run(self, source: Source, earlier: Trial | None, tries: int | None, rate: bool) -> Trial:
        """Add to the `earlier` tries, up to `tries`. With `rate`, see how often a failure shows."""
        target, options = self.question.target, self.question.options
        done = earlier.finding.tries if earlier else 0
        try:
            with (
                environment(source, self.question.packages) as build,
                runner_for(target, build, self.question.env) as runner,
            ):
                machine = runner.machine
                if earlier and earlier.finding.answer is Answer.PRESENT:
                    trial = earlier
                else:
                    keep = options.keep and options.keep / source.version
                    rest = replace(options, attempts=tries and tries - done, keep=keep)
                    finding = check(target, runner, rest)
                    trial = Trial(replace(finding, tries=done + finding.tries), machine)
                    self._remember(source, trial)
                seen = trial.finding
                if rate and seen.answer is Answer.PRESENT:
                    say(f"  it fails; measuring how often, in up to {MOST_RUNS} runs")
                    measured = measure_rate(target, runner, options, seen.failure, seen.tries)
                    trial = replace(trial, rate=measured)
                    self._remember(source, trial)
                return trial
        except CannotTell as error:
            return Trial(Finding(Answer.UNTESTABLE, str(error), tries=0))

    def _remember(self, source: Source, trial: Trial) -> None:
        if self.question.key() != self._key:
            raise RelapseError(
                f"{name_of(self.question.target)} was edited during the bisection, so its answers "
                "would not be about one program. Run the command again."
            )
        if trial.machine and trial.is_lasting:
            finding = trial.finding
            data = {
                **asdict(replace(finding, output="")),
                "failure": finding.failure and store.failure_to_json(finding.failure),
                "machine": asdict(trial.machine),
                "rate": trial.rate,
                "schema": SCHEMA,
            }
            store.write_whole(self._file(source), json.dumps(data))

    def _file(self, source: Source) -> Path:
        return self._folder / f"{source.version}-{_hash(source)}.json"


def _neighbours(script: Path) -> dict[Path, bytes]:
    """The files beside a script that it imports, and those that they import."""
    folder = script.resolve().parent
    found, queue = {}, [script.resolve()]
    for path in queue:
        if path in found or not path.is_file():
            continue
        found[path] = path.read_bytes()
        with suppress(SyntaxError, ValueError):  # the run will say so, if it matters
            for name in _imported(ast.parse(found[path])) - {"torch"}:
                queue += [folder / f"{name}.py", *(folder / name).rglob("*.py")]
    return found


def _imported(tree: ast.Module) -> set[str]:
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            names.append(node.module)
    return {name.partition(".")[0] for name in names}


def _hash(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]
