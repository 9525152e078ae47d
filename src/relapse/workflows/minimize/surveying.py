"""This module finds out what each statement and expression of a script does in eager."""

from relapse.judge.bench import Bench
from relapse.model.program import Program
from relapse.source.candidate import Candidate
from relapse.source.observations import Observations
from relapse.workflows.minimize.tasks import Survey


def observe(
    bench: Bench, program: Program, source: str, limit: float | None = None
) -> Observations:
    """Returns what was seen of `source`, which is nothing if its process died."""
    return bench.perform_on(program, source, Survey, limit=limit).answer or Observations()


def survey(bench: Bench, program: Program, source: str) -> Candidate:
    return Candidate(source, observe(bench, program, source))
