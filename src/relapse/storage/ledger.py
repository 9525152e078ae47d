"""This module saves a results file as it grows."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timezone
from pathlib import Path

from filelock import FileLock, Timeout

from relapse.model.errors import RelapseError
from relapse.model.machine import Machine
from relapse.model.program import Subject
from relapse.model.results import Result, Results, Run, gathered, joined
from relapse.model.verdict import Verdict
from relapse.process.environment import cache_folder
from relapse.storage import results as store


class Ledger:
    """This collects results, and saves each as it comes. With no path, they stay in memory."""

    def __init__(self, path: Path | None, results: Results) -> None:
        self._path = path
        self._subjects = dict(results.subjects)
        self._runs = list(results.runs)
        self._open: Run | None = None
        self._measured: dict[str, Result] = {}

    @property
    def results(self) -> Results:
        runs = self._runs
        if self._open:
            measured = tuple(self._measured[test] for test in sorted(self._measured))
            runs = [*runs, replace(self._open, results=measured)]
        return gathered(self._subjects, runs)

    @contextmanager
    def run_on(self, machine: Machine, env: Mapping[str, str]) -> Iterator[Mapping[str, Result]]:
        """Opens this machine's run for `add`, and gives what it already holds, by test."""
        run = Run(machine=machine, date=_now(), results=(), env=env)
        if earlier := [other for other in self._runs if other.setting == run.setting]:
            run = joined(earlier)
        self._runs = [other for other in self._runs if other.setting != run.setting]
        self._open = run
        self._measured = {result.id: result for result in run.results}
        try:
            yield dict(self._measured)
            self._open = replace(self._open, complete=True)
        finally:
            self._runs, self._open = list(self.results.runs), None
            self.save()

    def add(self, subject: Subject, result: Result) -> None:
        assert self._open
        self._open = replace(self._open, date=_now(), shard=None, complete=False)
        self._subjects[subject.id] = subject
        self._measured[result.id] = result
        if result.verdict is not Verdict.SKIPPED:  # it is about to be shown, and a skip is not
            self.save(only=subject)

    def save(self, only: Subject | None = None) -> None:
        if self._path:
            store.write(self._path, self.results, only)


def _now() -> str:
    return datetime.now(timezone.utc).isoformat(timespec="seconds")


@contextmanager
def sole_use_of(path: Path | None, wait: float = 0, busy: str = "") -> Iterator[None]:
    """Locks a results file, since two writers would each drop what the other has measured."""
    if path is None:
        yield
        return
    name = hashlib.sha256(bytes(path.resolve())).hexdigest()[:16]
    try:
        held = FileLock(cache_folder("locks") / f"results-{name}").acquire(timeout=wait)
    except Timeout:
        usual = f"Another relapse command is writing {path}. Wait for it, or choose another file."
        raise RelapseError(busy or usual) from None
    with held:
        yield
