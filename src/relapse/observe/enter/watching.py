"""This module puts each process of a program under `relapse watch`.

It does not import torch: the program does, after whatever variables it sets first.
"""

import functools
import importlib
import mmap
import os
import pickle
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from relapse.model.entries import Notebook
from relapse.model.trace import Replayed
from relapse.observe.enter import children, entries
from relapse.observe.hooks import Hooks
from relapse.observe.tasks import Lockstep
from relapse.process import journal

VARIABLE = "RELAPSE_WATCH"  # names the file from which each process reads its `WatchedJob`
RUN_NOTEBOOK = f"__import__('sys').modules[{__name__!r}].run_notebook()"  # for `python -c`
_COUNT = ".calls"
_WIDTH = 8  # bytes of a count


@dataclass(frozen=True, kw_only=True)
class WatchedJob:
    """This is what the command and every process of its program share, in a folder."""

    folder: str
    supervisor: int  # the process of the command
    plan: Lockstep
    stops: bool  # a fault ends the job
    notebook: Notebook | None = None

    @classmethod
    def inherited(cls) -> "WatchedJob | None":
        """Gives the job that this process belongs to, unless the command has ended."""
        try:
            return pickle.loads(Path(os.environ[VARIABLE]).read_bytes())  # type: ignore[no-any-return]
        except (KeyError, FileNotFoundError):
            return None

    @property
    def file(self) -> Path:
        return Path(self.folder, "job")

    @property
    def journal(self) -> Path:
        return Path(self.folder, "journal")

    @property
    def seal(self) -> Path:
        """Returns the file that is there for as long as no record has been lost."""
        return Path(self.folder, "whole")

    def begin(self) -> None:
        self.file.write_bytes(pickle.dumps(self))
        self.seal.touch()

    def write(self, record: object) -> None:
        with self.recording():
            journal.append(str(self.journal), record)

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Keeps a full disk from ending the job. Breaking the seal needs no room."""
        try:
            yield
        except OSError:
            with suppress(OSError):
                self.seal.unlink()

    def counts(self) -> Iterator[tuple[int, int]]:
        """Yields the id of each process that has called a graph, and how many calls it made."""
        for file in Path(self.folder).glob(f"*{_COUNT}"):
            yield int(file.name.partition("-")[0]), int.from_bytes(file.read_bytes(), "little")


class _Member:
    """This is one process of the job."""

    def __init__(self, job: WatchedJob) -> None:
        self._job = job
        self._main = os.getpid() if os.getppid() == job.supervisor else 0
        self._counts: dict[int, mmap.mmap] = {}  # by process, since a fork needs its own

    def step_into(self, torch: Any) -> None:
        attaching = importlib.import_module("relapse.observe.lockstep.attaching")
        plan = self._job.plan
        if plan.save_repro:  # each rank may have one, and the command takes the first
            folder = tempfile.mkdtemp(dir=self._job.folder)
            plan = replace(plan, save_repro=str(Path(folder, Path(plan.save_repro).name)))
        attachment = attaching.Attachment(plan, self._write, self._count, self._is_main)
        attachment.attach()
        attachment.follow_other_entries()

    def _is_main(self) -> bool:
        return os.getpid() == self._main

    def _count(self) -> None:
        """Counts a call in a mapped file, which is cheap and outlives even a kill."""
        with self._job.recording():
            if (process := os.getpid()) not in self._counts:
                descriptor, _ = tempfile.mkstemp(_COUNT, f"{process}-", self._job.folder)
                os.write(descriptor, bytes(_WIDTH))
                self._counts[process] = mmap.mmap(descriptor, _WIDTH)
                os.close(descriptor)
            count = self._counts[process]
            count[:] = (int.from_bytes(count, "little") + 1).to_bytes(_WIDTH, "little")

    def _write(self, record: object) -> None:
        stops = self._job.stops and isinstance(record, Replayed) and record.failure
        for stream in (sys.stdout, sys.stderr) if stops else ():
            with suppress(ValueError, OSError, AttributeError):  # the program may have replaced it
                stream.flush()
        self._job.write(record)
        # The faulty call is never made. The command ends every process at once, since a launcher
        # that saw only this one end might go on.
        while stops and self._job.seal.exists() and Path(f"/proc/{self._job.supervisor}").exists():
            time.sleep(0.1)
        if stops:
            os._exit(1)


def join() -> None:
    """Watches this interpreter, which is the program's or one that the program has started."""
    if job := WatchedJob.inherited():
        children.mark(job.file)
        children.pass_down(functools.partial(children.joining, VARIABLE, job.file))
        Hooks(job.write).on_import("torch", _Member(job).step_into)


def run_notebook() -> None:
    job = WatchedJob.inherited()
    assert job and job.notebook
    try:
        entries.run_notebook(job.notebook, job.write, tempfile.mkdtemp(dir=job.folder))
    except Exception:  # IPython has shown it
        sys.exit(1)
