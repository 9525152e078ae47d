"""Run a script unedited, and compare its compiled calls with those of its eager run.

This module does not import torch: the script does, after whatever variables it sets first.
"""

import random
import sys
import threading
import types
from pathlib import Path
from typing import TYPE_CHECKING, Any

from relapse.execution.child import exceptions
from relapse.execution.child.imports import once_imported
from relapse.execution.tasks import RunScript, ScriptAnswer
from relapse.model.failure import Failure

if TYPE_CHECKING:
    from relapse.execution.child.recorder import Recorder


def perform(task: RunScript) -> ScriptAnswer:
    recorders: list[Recorder] = []

    def start_recording(torch: Any) -> None:
        from relapse.execution.child.recorder import Recorder

        torch.manual_seed(0)
        recorders.append(Recorder(task))

    random.seed(0)
    once_imported("numpy.random", lambda module: module.seed(0))
    once_imported("torch", start_recording)
    error = _execute(task)
    if not recorders:
        return ScriptAnswer(failure=_describe(error))
    error = error or recorders[0].settle()
    return recorders[0].answer(_describe(error))


def _execute(task: RunScript) -> BaseException | None:
    main = types.ModuleType("__main__")
    main.__file__ = task.path
    sys.modules["__main__"] = main
    sys.argv = [task.path, *task.arguments]
    # Beside a PyTorch clone's own torch/, the script must still get the build under test.
    in_clone = Path(task.folder, "torch", "__init__.py").exists()
    sys.path.insert(len(sys.path) if in_clone else 0, task.folder)
    # A disturbed run must get past the script's own checks, which the disturbance would trip.
    optimize = 1 if task.disturbance else 0
    try:
        source = Path(task.path).read_bytes()
        exec(compile(source, task.path, "exec", dont_inherit=True, optimize=optimize), vars(main))
    except BaseException as error:
        if not (isinstance(error, SystemExit) and not error.code):
            return error
    for thread in threading.enumerate():
        # An executor's idle threads end only when the interpreter does.
        pooled = thread.name.startswith("ThreadPool") or "Executor" in type(thread).__name__
        if not (thread.daemon or pooled or thread is threading.current_thread()):
            thread.join()
    return None


def _describe(error: BaseException | None) -> Failure | None:
    if error is None:
        return None
    if not isinstance(error, SystemExit):
        return exceptions.describe(error)
    if isinstance(error.code, int):
        return Failure("exit", f"exit status {error.code:d}")
    return Failure("exit", "exit status 1", str(error.code))
