"""Cheap stand-ins for the runs that reducing a script makes."""

import textwrap
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

from relapse.execution.survey import Observations
from relapse.workflows.minimize.session import Minimizer
from relapse.workflows.minimize.trials import Trials
from relapse.workflows.options import Options
from relapse.workflows.scripts import Script


def code(text):
    return textwrap.dedent(text).lstrip("\n")


class PlainPython:
    """An oracle for scripts without torch: the bug is whatever `is_bug` says of their variables."""

    def __init__(self, is_bug, jobs=1):
        self.jobs, self.pool = jobs, ThreadPoolExecutor(jobs)
        self.is_bug, self.ran, self.compiled = is_bug, set(), set()

    def survey(self, source):
        return Observations()

    def variables(self, source):
        self.ran.add(source)
        found = {}
        try:
            exec(source, found)
        except (NameError, TypeError, AttributeError, IndexError):
            return None
        return found

    def works(self, source):
        return self.variables(source) is not None

    def shows(self, source):
        self.compiled.add(source)
        return self.works(source) and self.is_bug(self.variables(source))


class OnOneRunner(Trials):
    """Real runs, all on a parent that is warm already."""

    def __init__(self, runner, folder, **options):
        super().__init__(runner.build, {}, folder, Options(**options), jobs=1)
        self.lent = runner

    def runner(self, way):
        return nullcontext(self.lent)


def minimize(runner, folder, source, budget=600, trials=OnOneRunner, arguments=(), **options):
    """The outcome, and the trials that led to it."""
    path = folder / "report.py"
    path.write_text(code(source))
    with trials(runner, folder, **options) as made:
        outcome = Minimizer(made, lambda line: None, lambda text: None).run(
            Script(path, arguments), budget
        )
    return outcome, made
