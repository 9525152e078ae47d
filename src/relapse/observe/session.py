"""This module holds what every process of one observed run shares."""

import os
import pickle
from dataclasses import dataclass, replace
from pathlib import Path

from relapse.model.entries import Entry
from relapse.observe.tasks import Observe
from relapse.process import journal

VARIABLE = "RELAPSE_OBSERVE"  # names the file from which the program's other processes read it


@dataclass(frozen=True)
class Session:
    """This is one observed run: its task, and the process in which the program began."""

    task: Observe
    main_process: int

    @classmethod
    def inherited(cls) -> "Session | None":
        """Gives the session that this process belongs to, if there is one."""
        file = os.environ.get(VARIABLE)
        return pickle.loads(Path(file).read_bytes()) if file else None

    @property
    def file(self) -> Path:
        return Path(self.task.journal).with_name("session")

    @property
    def is_main(self) -> bool:
        return os.getpid() == self.main_process

    @property
    def is_recording(self) -> bool:
        """Says whether this is the plain eager run, with which the others compare themselves."""
        return not (self.task.compiled or self.task.disturbance)

    def write(self, record: object) -> None:
        journal.append(self.task.journal, record)

    def pass_on(self) -> None:
        """Leaves it for the program's other processes to inherit."""
        # A repro's keywords may be objects that only torch can unpickle.
        task = replace(self.task, entry=Entry(path=self.task.entry.path), statements=())
        self.file.write_bytes(pickle.dumps(replace(self, task=task)))
        os.environ[VARIABLE] = str(self.file)
