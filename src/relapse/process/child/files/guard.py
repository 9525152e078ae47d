"""This module gives a run the access to files that its job asks for, and follows the run.

The child calls `submit` before anything of the program's runs, while the parent holds a `Guard`.
"""

import os
import select
import shutil
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle, send_handle
from pathlib import Path

from relapse.process.child.files import calls, renaming, rules, view
from relapse.process.tasks import Access, Incident, Protection


def submit(access: Access, line: Connection) -> None:
    """Puts this process under the guard. If that cannot be done, it says why and exits."""

    def have_users_mapped() -> None:
        line.send(("map users", None))
        if error := line.recv():
            raise error

    def hand_over(what: str, detail: object, descriptor: int) -> None:
        line.send((what, detail))
        send_handle(line, descriptor, os.getppid())
        os.close(descriptor)

    try:
        if access.protection is Protection.PRIVATE_VIEW:
            read_only = view.enter(access, have_users_mapped)
            for output in access.outputs:
                if rules.is_in_shared_folder(Path(output), access):
                    continue  # it is the real file already, and a copy onto itself would empty it
                hand_over("output", output, os.open(Path(output).parent, os.O_PATH))
                line.recv()
            os.environ[renaming.IN_VIEW] = "1"
            renaming.allow_across_mounts()
            if read_only or os.getuid():
                with suppress(OSError):  # the kernel refuses such writes anyway, but tells no one
                    hand_over("calls", read_only, calls.hold_calls(reads_too=False))
        else:
            reads_too = access.protection is Protection.IN_PLACE
            hand_over("calls", (), calls.hold_calls(reads_too=reads_too))
    except OSError as error:
        line.send(("unavailable", error.strerror or str(error)))
        os._exit(0)
    line.send(("ready", None))


class Guard:
    """This follows one run's use of files, in the parent. With no `access`, it does nothing."""

    def __init__(self, access: Access | None, pid: int, line: Connection) -> None:
        self._rules: rules.Refusing | rules.Remembering | None = None
        self._incident: Incident | None = None
        self._afterwards = ExitStack()
        try:
            while access and (message := line.recv())[0] != "ready":
                what, detail = message
                if what == "map users":
                    line.send(_error_of(lambda: view.map_users(pid)))
                elif what == "output":
                    self._deliver_later(Path(detail), recv_handle(line))
                    line.send(None)
                elif what == "calls":
                    self._listen(access, detail, recv_handle(line))
                else:
                    self._incident = Incident("unavailable", detail)
                    break
        except (EOFError, ConnectionError):
            self._incident = Incident("unavailable", "the process that tried it was killed")

    @property
    def has_objected(self) -> bool:
        """Says whether a write was refused, after which the run can prove nothing."""
        return isinstance(self._rules, rules.Refusing) and self._rules.incident is not None

    def finish(self) -> Incident | None:
        """Returns what spoilt the run, if anything.

        Call it once the run's processes have all ended.
        """
        self._afterwards.close()
        return self._incident or (self._rules.finish() if self._rules else None)

    def _listen(self, access: Access, read_only: tuple[Path, ...], descriptor: int) -> None:
        if access.protection is Protection.IN_PLACE:
            self._rules = rules.Remembering(access)
        elif access.protection is Protection.PRIVATE_VIEW:
            self._rules = rules.Refusing(access, lambda p: view.cannot_take(p, access, read_only))
        else:
            self._rules = rules.Refusing(access, lambda _: True)
        listener, (stopped, stop) = calls.Listener(descriptor, self._rules.rule), os.pipe()

        def serve() -> None:
            waiting = select.poll()
            for source in (descriptor, stopped):
                waiting.register(source, select.POLLIN)
            try:
                while waiting.poll() == [(descriptor, select.POLLIN)]:
                    listener.answer_one()
            except Exception as error:
                self._incident = Incident("broke", repr(error))
            finally:
                os.close(descriptor)  # after which every call that would be held fails

        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        self._afterwards.callback(os.close, stopped)
        self._afterwards.callback(thread.join)
        self._afterwards.callback(os.close, stop)

    def _deliver_later(self, output: Path, folder: int) -> None:
        """Has the file copied out of the view, if the run writes it there."""
        inside = Path(f"/proc/self/fd/{folder}", output.name)

        def written_at() -> int | None:
            return inside.stat().st_mtime_ns if inside.exists() else None

        def deliver(before: int | None) -> None:
            try:
                if written_at() not in (before, None):
                    with inside.open("rb") as source, output.open("wb") as target:
                        shutil.copyfileobj(source, target)
            except OSError as error:
                self._incident = Incident("broke", f"{output}: {error.strerror}")
            os.close(folder)

        self._afterwards.callback(deliver, written_at())


def _error_of(action: Callable[[], None]) -> OSError | None:
    try:
        action()
    except OSError as error:
        return OSError(error.errno, f"mapping the user: {error.strerror}")
    return None
