"""This module says whether an outcome shows a given bug, and how many tries that needs.

A case declares its rate. Any other program has it measured once it has been seen to fail, unless
--attempts says how often to try.
"""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from enum import Enum

from relapse.judge.options import Options, has_pattern
from relapse.model.costs.limits import Cost
from relapse.model.failure import Failure
from relapse.model.outcome import Answer, Outcome, State
from relapse.model.program import Program
from relapse.model.retries import Rate, tries_needed
from relapse.model.signatures import Mismatch, Raises, Signature

MOST_RUNS = 20  # a rate is measured in at most this many runs
_STEADY_RUNS = 5  # if this many all fail, more would add little
# A miss only leaves a line that could have gone, so a search need not be surer than this.
_SEARCH_CONFIDENCE = 0.9
_NOT_FINITE = ("inf", "-inf", "nan")
# A case words these kinds of a script's failure differently.
_AS_A_CASE = {("mismatch", "mismatch"), ("timeout", "hang"), ("exit", "exception")}


class Across(Enum):
    """Says what changes from one run to the next, and so what the same bug may look like."""

    BUILDS = "the same program runs with the same options, on any build"
    SETTINGS = "the same program is compiled in other ways"
    NEIGHBOURS = "the program gets other inputs or operators, and keeps its functions"
    REDUCTIONS = "any part of the program may be renamed, moved or deleted"


class Effort(Enum):
    """Says how sure an "absent" must be. Its value is the tries for a bug that nobody has seen."""

    SEARCH = 4  # there are hundreds of candidates, and a miss makes no answer wrong
    MEASUREMENT = MOST_RUNS  # each of many programs gets the runs that would measure its rate
    PROOF = tries_needed(1 / 5)  # this rules out a bug that shows in one run of five


@dataclass(frozen=True)
class Bug:
    """Holds what tells one bug from any other, and how often it shows.

    A cost that is over its limit is a failure too, of the kind "cost".
    """

    failure: Failure | None  # None until it has been seen
    across: Across = Across.BUILDS
    _: KW_ONLY
    signatures: tuple[Signature, ...] = ()
    match: str | None = None  # this takes the place of the signatures
    rate: Rate | None = None  # as it was measured
    rate_is_declared: bool = False  # by a case, whose tries the judge works out itself
    attempts: int | None = None  # the value of --attempts, if it was given

    @classmethod
    def of(
        cls,
        program: Program,
        options: Options,
        failure: Failure | None = None,
        across: Across = Across.BUILDS,
    ) -> "Bug":
        """Returns the bug that the user is asking about, which has shown as `failure`."""
        return cls(
            failure,
            across,
            signatures=program.signatures or (),
            match=options.match,
            rate_is_declared=program.rate_is_known or bool(options.costs),
            attempts=options.attempts,
        )

    def answer(self, outcome: Outcome) -> Answer:
        """Says whether the bug is there. Another failure hides it, as does an unproven run."""
        if outcome.state is State.PASSES:
            return Answer.ABSENT
        return Answer.PRESENT if self.is_shown_by(outcome) else Answer.UNTESTABLE

    def is_shown_by(self, outcome: Outcome) -> bool:
        # Under other settings, a case's bug may no longer fit its signature.
        may_misfit = self.across is Across.SETTINGS and outcome.state is State.FAILS
        if not outcome.failure or not (outcome.state is State.BUG or may_misfit):
            return False
        if self.across is Across.BUILDS and (self.signatures or self.match):
            return True  # the judge has applied them, to more than a stored outcome keeps
        if self.across is Across.REDUCTIONS and self._stops_being_finite(outcome.failure):
            return False
        if self.across is Across.REDUCTIONS and self._is_dear_for_want_of_inductor(outcome.failure):
            return False
        return self.is_like(outcome.failure, outcome.trace.output)

    def is_like(self, failure: Failure | None, output: str = "") -> bool:
        """Says whether `failure` is this bug. `output` is what its run printed."""
        if failure is None:
            return False
        own, is_neighbour = self.failure, self.across is Across.NEIGHBOURS
        if own and own.is_same_bug(
            failure, edited=is_neighbour or self.across is Across.REDUCTIONS
        ):
            is_elsewhere = failure.kind == "mismatch" and own.function not in ("", failure.function)
            return not (is_neighbour and is_elsewhere)
        if self.match:
            return has_pattern(self.match, failure, output)
        if is_neighbour:
            return any(matches_loosely(signature, failure) for signature in self.signatures)
        return any(signature.matches(failure) for signature in self.signatures)

    def is_like_in_a_case(self, failure: Failure) -> bool:
        """Says whether `failure` is what this bug of a script becomes once that is a case."""
        own = self.failure
        return self.is_like(failure) or bool(own and (own.kind, failure.kind) in _AS_A_CASE)

    def is_like_in_a_check(self, failure: Failure) -> bool:
        """Says whether `failure` is how a standalone check of this bug ends."""
        kind = self.failure.kind if self.failure else None
        if kind == "timeout":
            return failure.name == "SIGALRM"
        is_assertion = failure.name == "AssertionError" and not failure.wrappers
        return (kind == "mismatch" and is_assertion) or self.is_like(failure)

    @property
    def needs_measuring(self) -> bool:
        """Says whether neither a case nor the user has said how often to try."""
        return not self.rate_is_declared and self.attempts is None

    def tries(self, effort: Effort = Effort.PROOF) -> int | None:
        """Returns the clean tries that make it absent. None leaves that to its case."""
        if not self.needs_measuring:
            return self.attempts
        if self.rate is None:
            return 1 if self.failure else int(effort.value)
        if effort is not Effort.SEARCH:
            return self.rate.attempts
        share = self.rate.hits / self.rate.tries
        needed = tries_needed(share, _SEARCH_CONFIDENCE) if share < 1 else 0
        return min(needed + 1, MOST_RUNS)

    def measure(self, judge: Callable[[int], Outcome], seen_on: int) -> Rate:
        """Measures its rate, going on from the try that it was `seen_on`.

        `judge` makes up to so many fresh tries, and stops at a failure. Another bug is a miss.
        """
        hits, tries = 1, seen_on
        while tries < MOST_RUNS and not hits == tries == _STEADY_RUNS:
            outcome = judge(MOST_RUNS - tries)
            hits += self.is_shown_by(outcome)
            tries += max(outcome.tries, 1)
        return Rate(hits, tries)

    def _is_dear_for_want_of_inductor(self, failure: Failure) -> bool:
        """Notices a change of back end, under which any program may be slow or large."""
        is_at_run_time = failure.kind == "cost" and Cost(failure.name).eager_has_it
        return is_at_run_time and self.failure is not None and self.failure.where != failure.where

    def _stops_being_finite(self, failure: Failure) -> bool:
        """Notices a division by zero that shrinking brought in, which would make a poor report."""
        was_finite = self.failure is not None and self.failure.expected not in _NOT_FINITE
        return was_finite and failure.expected in _NOT_FINITE


def matches_loosely(signature: Signature, failure: Failure) -> bool:
    """Says whether another program's failure fits a case's signature.

    That program has other values and functions, so of a wrong result only the aspect tells.
    """
    if isinstance(signature, Mismatch):
        return (failure.kind, failure.name) == ("mismatch", signature.aspect)
    if isinstance(signature, Raises):
        return replace(signature, during="").matches(failure)
    return signature.matches(failure)
