"""The one retry policy: how often a failure shows, and so how many clean tries make it absent.

A case declares its rate. Any other program has it measured once it has been seen to fail, unless
--attempts says how often to try.
"""

from collections.abc import Callable
from dataclasses import replace

from relapse.judge.options import Options
from relapse.model.outcome import Outcome, State
from relapse.model.program import Program
from relapse.model.retries import Rate, tries_needed

MOST_RUNS = 20
STEADY_RUNS = 5  # if this many all fail, more would add little
# With no failure seen there is no rate to go by. This many rule out one of 1 run in 5.
DOUBTING_TRIES = tries_needed(1 / 5)


def must_measure(program: Program, options: Options) -> bool:
    return not program.rate_is_known and options.attempts is None


def is_same_bug(program: Program, options: Options, bug: Outcome, other: Outcome) -> bool:
    """A case's signatures, or --match, already say which failures count."""
    if bug.state is not other.state or bug.failure is None:
        return False
    named = bug.state is State.BUG and (program.signatures or options.match)
    return bool(named) or bug.failure.is_same_bug(other.failure)


def measure_rate(
    program: Program, options: Options, bug: Outcome, judge: Callable[[Program, Options], Outcome]
) -> Rate:
    """Go on from the try that showed `bug`, in fresh runs. Other failures are misses."""
    hits, tries = 1, bug.tries
    while tries < MOST_RUNS and not hits == tries == STEADY_RUNS:
        # A judgement stops at its first failure.
        outcome = judge(program, replace(options, attempts=MOST_RUNS - tries, keep=None))
        hits += is_same_bug(program, options, bug, outcome)
        tries += max(outcome.tries, 1)
    return Rate(hits, tries)
