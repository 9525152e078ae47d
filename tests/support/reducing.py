"""Cheap stand-ins for the runs that reducing a script makes."""

import textwrap
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

from relapse.judge.bench import Bench
from relapse.judge.options import Options
from relapse.judge.pool import Pool
from relapse.model.settings import Comparison
from relapse.source.observations import Observations
from relapse.workflows.minimize.candidates import Candidates
from relapse.workflows.minimize.session import Minimizer
from relapse.workflows.shared import targets


def code(text):
    return textwrap.dedent(text).lstrip("\n")


class PlainPython:
    """An oracle for scripts without torch: the bug is whatever `is_bug` says of their variables."""

    def __init__(self, is_bug, jobs=1):
        self.jobs, self.threads = jobs, ThreadPoolExecutor(jobs)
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


class Lending(Pool):
    """Every run goes to a parent that is warm already, unless `spawns` allows a new interpreter."""

    def __init__(self, lent, spawns):
        super().__init__(lent.build)
        self.lent, self.spawns = lent, spawns

    def runner(self, isolation=None):
        own = self.spawns and isolation == "spawn"
        return super().runner(isolation) if own else nullcontext(self.lent)


class OnOneRunner(Candidates):
    spawns = False

    def __init__(self, runner, folder, signed_zeros=False, **options):
        options = Options(comparison=Comparison(signed_zeros=signed_zeros), **options)
        super().__init__(Bench(Lending(runner, self.spawns), options), folder)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.bench.pool.__exit__(*exception)


def minimize(
    runner, folder, source, budget=600, trials=OnOneRunner, arguments=(), most_lines=999, **options
):
    """The outcome, and the trials that led to it."""
    path = folder / "report.py"
    path.write_text(code(source))
    with trials(runner, folder, **options) as made:
        outcome = Minimizer(made, lambda line: None, lambda text: None, most_lines).run(
            targets.script(path, arguments), budget
        )
    return outcome, made
