"""This module starts a build's parent process, and hands it one task at a time."""

import io
import os
import pickle
import pkgutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from relapse.model.errors import CannotTell, RelapseError
from relapse.model.failure import Failure
from relapse.model.machine import Build, Machine
from relapse.model.program import Isolation
from relapse.model.trace import Trace
from relapse.process import environment, headers, protecting, standard_input
from relapse.process.removal import remove_tree
from relapse.process.scratch import MARK, Scratch, end_processes
from relapse.process.tasks import (
    ANSWER,
    TOOLCHAIN,
    WARM_UP,
    Describe,
    Description,
    Ending,
    Exit,
    Job,
    ProgramTask,
    Protection,
    Task,
)
from relapse.process.unwatched import Unwatched

A = TypeVar("A")

DEFAULT_LIMIT = 300.0
_START_LIMIT = 600.0
_PROGRESS_EVERY = 15.0
_BOOT = Path(__file__).parent / "child" / "boot.py"


class KeptRun(NamedTuple):
    """Holds a run that later ones may use again, and the folder with what it recorded."""

    question: bytes  # all that the run depended on
    trace: Trace
    folder: Path


class Runner:
    """Runs tasks on one build, each in a new process with empty caches. One thread may use it.

    With "fork", children come from a parent that has imported torch and, if `warm_up`, compiled
    one trivial kernel; that pays from the second or third Inductor compile on. With "spawn", each
    is a new interpreter with torch's default settings.
    """

    def __init__(
        self,
        build: Build = Build(),  # noqa: B008
        *,
        isolation: Isolation = "fork",
        warm_up: bool = True,
        env: Mapping[str, str] | None = None,
        gpu_slot: int = 0,
    ) -> None:
        self.build = build
        self.isolation = isolation
        self.env = dict(env or {})
        # Children would go on writing to the trace file that the warm-up opened.
        tracing = "TORCH_TRACE" in {**os.environ, **self.env}
        self._wants_warm_up = warm_up and isolation == "fork" and not tracing
        self._gpu_slot = gpu_slot
        self._parent: tuple[subprocess.Popen[bytes], Connection, Path] | None = None
        self._is_warm = False
        self._interrupted = False
        self._compiler_settings: Mapping[str, str] = {}  # of the user's, that the parent has read
        self._why_not: dict[Protection, str] = {}  # those that this machine has refused
        self._headers = environment.cache_folder("toolchain")
        headers.tidy(self._headers)
        self._scratch = Scratch()
        self._kept_run: KeptRun | None = None

    def __enter__(self) -> "Runner":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._stop_parent()
        self._scratch.close()

    def interrupt(self) -> None:
        """Makes the run in flight, and any later one, raise. Another thread calls this."""
        self._interrupted = True
        if parent := self._parent:
            parent[0].terminate()

    @property
    def machine(self) -> Machine:
        """Raises CannotTell if this build's torch does not import."""
        return self._description.machine

    @property
    def gpu_id(self) -> str:
        """Says which of the machine's GPUs this runner gives to a case."""
        settings = {**os.environ, **self.env, **self._description.env}
        return settings.get("CUDA_VISIBLE_DEVICES", "0")

    @property
    def kept_run(self) -> KeptRun | None:
        return self._kept_run

    def keep_run(self, question: bytes, make: Callable[[Path], Trace]) -> KeptRun:
        """Makes a run that records in a new folder, and keeps it in place of the one before."""
        earlier, self._kept_run = self._kept_run, None
        if earlier:
            remove_tree(earlier.folder)
        folder = self.new_folder()
        self._kept_run = KeptRun(question, make(folder), folder)
        return self._kept_run

    @contextmanager
    def workspace(self, name: str = "") -> Iterator[Path]:
        """Lends an empty folder for some runs. One with a `name` has the same path each time."""
        folder = self._scratch.path / name if name else self.new_folder()
        with disk_errors():
            folder.mkdir(exist_ok=True)
        try:
            yield folder
        finally:
            remove_tree(folder)

    def run(
        self,
        task: Task[A],
        folder: Path,
        *,
        limit: float | None = DEFAULT_LIMIT,
        deadline: float | None = None,
        env: Mapping[str, str] | None = None,
        standby: bool = False,
        meanwhile: Callable[[], None] = lambda: None,
    ) -> Ending[A]:
        """Performs `task` with its caches in `folder`, a new name inside a workspace.

        With `standby`, a fork may have made its CUDA context while the task before it ran.
        `meanwhile` is called every so often during a long run.
        Trouble of our own is a RelapseError, so that it can never be taken for the task's.
        """
        one_gpu = self._description.env
        job = Job(
            task=_pickled(task),
            env=self._adopting(env or {}),
            standby=standby and self.isolation == "fork",
            limit=limit,
            deadline=deadline,
        )
        if isinstance(task, ProgramTask) and task.entry.surroundings.is_guarded:
            return self._run_guarded(task, replace(job, standby=False), folder, meanwhile)
        # A user's program sees the devices that the user gave it. The rest is spread over them.
        job = replace(job, env={**one_gpu, **job.env})
        return _read(self._perform(job, folder, self._wants_warm_up, meanwhile), job)

    def _adopting(self, env: Mapping[str, str]) -> dict[str, str]:
        """Has the parent start with the user's own settings in `env`, and returns the rest.

        torch reads them as it is imported, so a fork cannot be given them later.
        """
        inherited = env.items() & environment.compiler_settings().items()
        wanted = {name: value for name, value in inherited if name not in self.env}
        if wanted != self._compiler_settings:
            self._stop_parent()
            self._compiler_settings = wanted
        return dict(env.items() - inherited)

    def _run_guarded(
        self, task: ProgramTask[A], job: Job, folder: Path, meanwhile: Callable[[], None]
    ) -> Ending[A]:
        """Runs a user's program under the best protection that is to be had."""
        surroundings, unwatched = task.entry.surroundings, list[Unwatched]()
        protection = protecting.best(bool(surroundings.written), self._why_not)

        def surround(job: Job, stack: ExitStack) -> Job:
            layers, scratch = stack.enter_context(self.workspace()), self._scratch.path
            access = protecting.access_for(
                task, protection, env=job.env, scratch=scratch, folder=folder, layers=layers
            )
            if surroundings.input:
                given = stack.enter_context(standard_input.of_this_process().served())
                job = replace(job, input=given)
            if protection is Protection.UNWATCHED:
                unwatched.append(Unwatched(access))
                return job
            return replace(job, access=access)

        ended = self._perform(job, folder, self._wants_warm_up, meanwhile, surround)
        for incident in filter(None, [ended.incident, *[one.finish() for one in unwatched]]):
            if incident.kind != "unavailable":
                raise protecting.objection(incident, self._why_not)
            self._why_not[protection] = incident.detail
            return self._run_guarded(task, job, folder, meanwhile)
        ending = _read(ended, job)
        protecting.refuse_spoilt(task, ending, protection)
        return ending

    @cached_property
    def _description(self) -> Description:
        with self.workspace() as space:
            job = Job(task=pickle.dumps(Describe(self._gpu_slot)), limit=_START_LIMIT)
            ending: Ending[Description] = _read(self._perform(job, space / "run"), job)
        if ending.answer is None:
            raise CannotTell(self._import_trouble(ending.output or str(ending.death)))
        home = self.build.overlay or self.build.home
        if home and not Path(ending.answer.torch_folder).is_relative_to(home):
            raise RelapseError(
                f"{self.build.label} imported torch from {ending.answer.torch_folder}, not from "
                f"{home}. Take the other torch off PYTHONPATH."
            )
        return ending.answer

    def _import_trouble(self, output: str) -> str:
        last_line = (output.strip().splitlines() or ["it died without a word"])[-1]
        return f"torch does not import in {self.build.label}: {last_line}"

    def new_folder(self) -> Path:
        """Makes a folder that goes when the runner closes."""
        with disk_errors():
            return Path(tempfile.mkdtemp(dir=self._scratch.path))

    def _caches(self, folder: Path) -> dict[str, str]:
        with disk_errors():
            caches = environment.empty_caches(folder)
            headers.lend(self._headers, Path(caches["TMPDIR"]))
        return caches

    def _perform(
        self,
        job: Job,
        folder: Path,
        warm: bool = False,
        meanwhile: Callable[[], None] = lambda: None,
        surround: Callable[[Job, ExitStack], Job] = lambda job, _: job,
    ) -> Exit:
        for _ in range(2):  # a parent that was killed says nothing about the task
            remove_tree(folder)
            env = {**self._caches(folder), **self.env, **job.env}
            try:
                self._start_parent(warm)
                request = replace(job, env=env, spawn=self.isolation == "spawn")
                with ExitStack() as stack:
                    patience = job.limit and job.limit + 60
                    ended: Exit = self._ask(surround(request, stack), patience, meanwhile)
                return ended
            except (EOFError, ConnectionError, TimeoutError):
                self._stop_parent()
        raise RelapseError("The parent process died twice during this run. Is memory short?")

    def _ask(
        self, request: object, patience: float | None, meanwhile: Callable[[], None] = lambda: None
    ) -> Any:
        if self._interrupted:
            raise RelapseError("The run was interrupted.")
        assert self._parent
        connection, started = self._parent[1], time.monotonic()
        connection.send(request)
        while not connection.poll(_PROGRESS_EVERY):
            if patience and time.monotonic() > started + patience:
                raise TimeoutError
            meanwhile()
        return connection.recv()

    def _start_parent(self, warm: bool) -> None:
        if self._parent is None:
            self._launch()
        if warm and not self._is_warm:
            self._is_warm = self._ask(WARM_UP, _START_LIMIT)
            if not self._is_warm:
                # What a failed compile leaves behind is unknown, so start again without one.
                self._wants_warm_up = False
                self._stop_parent()
                self._launch()

    def _launch(self) -> None:
        folder = self.new_folder()
        env = {**environment.inherited(), **self._compiler_settings, **self._caches(folder)}
        env |= environment.FOR_FORKING if self.isolation == "fork" else {}
        env |= {**self.env, MARK: str(self._scratch.path), TOOLCHAIN: str(self._headers)}
        if self.build.overlay:
            path = (str(self.build.overlay), env.get("PYTHONPATH", ""))
            env["PYTHONPATH"] = os.pathsep.join(filter(None, path))
        ours, theirs = Pipe()
        log = folder / "log"
        role = ("parent", theirs.fileno(), os.getpid(), self._scratch.path, self.isolation)
        with theirs, disk_errors(), log.open("wb") as output:
            try:
                process = subprocess.Popen(
                    [self.build.python, _BOOT, *map(str, role)],
                    env=env,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    pass_fds=[theirs.fileno()],
                    start_new_session=True,
                )
            except OSError as error:
                raise RelapseError(
                    f"Cannot run {self.build.python}: {error.strerror}. Name a Python interpreter."
                ) from None
        self._parent = process, ours, folder
        try:
            self._ask(None, _START_LIMIT)
        except (EOFError, ConnectionError, TimeoutError):
            said = log.read_text(errors="replace")
            self._stop_parent()
            raise CannotTell(self._import_trouble(said)) from None

    def _stop_parent(self) -> None:
        if self._parent is None:
            return
        (process, connection, folder), self._parent, self._is_warm = self._parent, None, False
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(5)
        end_processes(self._scratch.path)
        process.wait()
        connection.close()
        remove_tree(folder)


@contextmanager
def disk_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RelapseError(
            f"Cannot write to the temporary folder: {error}. Free some space, or set TMPDIR."
        ) from None


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: object) -> Any:
        """Names a memory format by torch. pickle would use any module that imports torch."""
        if type(value).__module__ == "torch" and type(value).__name__ in (
            "memory_format",
            "layout",
        ):
            return pkgutil.resolve_name, (str(value),)
        return NotImplemented


def _pickled(task: Task[Any]) -> bytes:
    _Pickler(file := io.BytesIO()).dump(task)
    return file.getvalue()


def _read(ended: Exit, job: Job) -> Ending[Any]:
    output = ended.output.decode(errors="replace")
    _, _, pickled = ended.sent.partition(ANSWER)
    if ended.stopped_by == "deadline":
        death = Failure("hang", "hang", f"no result {job.deadline:g} s after the compiled call")
    elif ended.stopped_by == "limit":
        death = Failure("timeout", "timeout", f"stopped at the time limit of {job.limit:g} s")
    elif ended.status < 0:
        names = {known.value: known.name for known in signal.Signals}
        death = Failure("signal", names.get(-ended.status, f"signal {-ended.status}"))
    elif ended.status or not pickled:
        death = Failure("exit", f"exit status {ended.status}", "the process ended early")
    else:
        answer = pickle.loads(pickled)
        if isinstance(answer, RelapseError):
            raise answer
        return Ending(answer, None, output)
    return Ending(None, death, output)
