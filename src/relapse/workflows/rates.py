"""How often a script's failure shows, and so how many clean tries it takes to call it absent."""

from dataclasses import replace
from typing import NamedTuple

from relapse.execution.runner import Runner
from relapse.model.failure import Failure
from relapse.model.finding import Answer, Finding
from relapse.model.retries import confidence, tries_needed
from relapse.workflows.check import Report, Target, check
from relapse.workflows.options import Options

MOST_RUNS = 20
STEADY_RUNS = 5  # if this many all fail, more would add little
MOST_ATTEMPTS = 200  # one hit in twenty would call for thousands


class Rate(NamedTuple):
    hits: int
    tries: int

    @property
    def attempts(self) -> int:
        """The clean tries to ask for. Where the cap binds, `confidence` says what they give."""
        return min(tries_needed(*self), MOST_ATTEMPTS)

    @property
    def confidence(self) -> float:
        return confidence(*self, self.attempts)


def is_same_bug(target: Target, options: Options, finding: Finding, bug: Failure | None) -> bool:
    """A case's signatures, or --match, already say which failures count."""
    if finding.answer is not Answer.PRESENT:
        return False
    if isinstance(target, Report) or options.match:
        return True
    return bool(bug and finding.failure and finding.failure.identity == bug.identity)


def measure_rate(
    target: Target, runner: Runner, options: Options, failure: Failure | None, seen_on: int = 1
) -> Rate:
    """Go on from the try `seen_on` that showed `failure`, in fresh runs. Others are misses."""
    hits, tries = 1, seen_on
    while tries < MOST_RUNS and not hits == tries == STEADY_RUNS:
        # A check stops at its first failure, and its tries share one eager run.
        finding = check(target, runner, replace(options, attempts=MOST_RUNS - tries, keep=None))
        hits += is_same_bug(target, options, finding, failure)
        tries += max(finding.tries, 1)
    return Rate(hits, tries)
