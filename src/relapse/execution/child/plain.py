"""Run a script with nothing between it and torch."""

import runpy
import sys

from relapse.execution.child import exceptions
from relapse.execution.survey import RunPlainly
from relapse.execution.tasks import ScriptAnswer


def perform(task: RunPlainly) -> ScriptAnswer:
    """A `sys.exit` is left to end the process, whose status then says it."""
    sys.argv = [task.path]
    sys.path.insert(0, task.folder)
    try:
        runpy.run_path(task.path, run_name="__main__")
    except Exception as error:
        return ScriptAnswer(failure=exceptions.describe(error))
    return ScriptAnswer()
