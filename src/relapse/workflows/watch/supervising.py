"""This module runs a watched program to its end, and follows what its processes write down."""

import itertools
import shutil
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from relapse.judge import watched
from relapse.model.errors import RelapseError
from relapse.model.outcome import Outcome, State
from relapse.model.trace import Note, Replayed, Trace, Unseen
from relapse.observe.enter import children
from relapse.observe.enter.watching import WatchedJob
from relapse.process import journal
from relapse.workflows.check.report import finding
from relapse.workflows.shared.output import progress
from relapse.workflows.watch.signals import Relay, die_with_parent

_TICK = 0.1  # seconds between two looks at the journal
_TICKS_PER_SEARCH = 5  # for processes that have escaped; importing torch takes longer
_GRACE = 10.0  # seconds from SIGTERM to SIGKILL, under --stop
_LINGER = 2.0  # seconds for which the program's other processes may outlive it


@dataclass(frozen=True)
class JobEnding:
    """This says how the program itself ended."""

    status: int  # its exit status, or minus the signal
    was_stopped: bool = False

    def __str__(self) -> str:
        names = {known.value: known.name for known in signal.Signals}
        killer = names.get(-self.status, f"signal {-self.status}")
        how = f"killed by {killer}" if self.status < 0 else f"exit status {self.status}"
        return f"stopped at the fault ({how})" if self.was_stopped else how


class Supervisor:
    """This starts the program with the command's own terminal, files and process group."""

    def __init__(self, job: WatchedJob, relay: Relay) -> None:
        self._job, self._relay = job, relay
        self._records: list[object] = []
        self._read = 0  # bytes of the journal
        self._faulty: set[tuple[str, ...]] = set()  # the graphs whose fault has been logged
        self._has_repro = False

    def run(self, command: Sequence[str], env: Mapping[str, str]) -> JobEnding:
        try:
            program = subprocess.Popen(
                command, env=env, close_fds=False, preexec_fn=die_with_parent
            )
        except OSError as error:
            raise RelapseError(
                f"Cannot run {command[0]}: {error.strerror}. Name a Python interpreter."
            ) from None
        escaped: dict[Unseen, None] = {}
        was_stopped = False
        for tick in itertools.count():
            with suppress(subprocess.TimeoutExpired):
                program.wait(_TICK)
                break
            self._relay.pass_on(program)
            self._catch_up()
            if was_stopped := bool(self._faulty and self._job.stops):
                self._stop(program)
                break
            if tick % _TICKS_PER_SEARCH == 0:
                escaped |= dict.fromkeys(children.escaped(self._job.file))
        self._records += escaped
        for process in _outlasting(self._members(), _LINGER):
            what = f"the later work of process {process.pid}"
            self._records.append(Unseen(what, "came after the program had ended"))
        self._catch_up()
        return JobEnding(program.wait(), was_stopped)

    def outcome(self, ending: JobEnding) -> Outcome:
        calls = sum(count for _, count in self._job.counts())
        trace = Trace(tuple(self._records))
        outcome = watched.outcome_of(trace, calls, every_call=self._job.plan.every_call)
        if outcome.state is State.BUG:
            return outcome
        if not self._job.seal.exists():
            reason = f"not all that the program did could be written to {self._job.folder}"
            return replace(outcome, state=State.VOID, reason=f"{reason}. Is the disk full?")
        if ending.status:
            reason = f"the program failed ({ending}); until then, {outcome.reason}"
            return replace(outcome, state=State.FAILS, reason=reason)
        return outcome

    def _catch_up(self) -> None:
        """Reads what is new in the journal, and logs each graph's first fault."""
        records, self._read = journal.read_on(self._job.journal, self._read)
        for record in records:
            if isinstance(record, Replayed) and record.failure:
                if record.call.ran not in self._faulty:
                    self._faulty.add(record.call.ran)
                    with suppress(OSError):  # the job must outlive a terminal that has gone
                        said = finding(f"relapse watch: {record.failure}", record.failure)
                        progress("\n".join(said))
                record = replace(record, saved=self._delivered(record.saved))
            self._records.append(record)

    def _delivered(self, saved: tuple[str, ...]) -> tuple[str, ...]:
        """Puts the first repro where the user asked for it, and returns its files."""
        if self._has_repro or not saved:
            return ()
        self._has_repro, folder = True, Path(self._job.plan.save_repro).parent
        try:
            return tuple(str(shutil.copyfile(file, folder / Path(file).name)) for file in saved)
        except OSError as error:
            self._records.append(Note(f"the repro could not be written: {error}"))
            return ()

    def _members(self) -> list[psutil.Process]:
        """Lists the living processes that have called a graph, whoever their parent is by now."""
        found, joined = [], bytes(self._job.file.resolve())
        for pid, _ in self._job.counts():
            with suppress(OSError, psutil.Error):  # the id may have passed to another process
                if joined in Path(f"/proc/{pid}/maps").read_bytes():
                    found.append(psutil.Process(pid))
        return found

    def _stop(self, program: "subprocess.Popen[bytes]") -> None:
        """Ends every process of the job, and a launcher before what it launched."""
        main = psutil.Process(program.pid)
        everyone = list(dict.fromkeys((main, *main.children(recursive=True), *self._members())))
        for number in (signal.SIGTERM, signal.SIGKILL):
            for process in everyone:
                with suppress(psutil.Error):
                    process.send_signal(number)
            everyone = _outlasting(everyone, _GRACE)


def _outlasting(processes: list[psutil.Process], seconds: float) -> list[psutil.Process]:
    """Waits for processes to end, and lists those that do not. It takes no status from any."""

    def is_alive(process: psutil.Process) -> bool:
        with suppress(psutil.Error):
            return process.status() != psutil.STATUS_ZOMBIE
        return False

    deadline = time.monotonic() + seconds
    while (processes := list(filter(is_alive, processes))) and time.monotonic() < deadline:
        time.sleep(_TICK)
    return processes
