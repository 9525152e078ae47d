"""Says which failures are one bug, and which of them the suite has already."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

from relapse.judge.bug import matches_loosely
from relapse.model.failure import Failure, gist
from relapse.model.program import Program
from relapse.model.signatures import Raises
from relapse.source.candidate import Candidate
from relapse.source.operators import family_of, usual_name
from relapse.storage.digests import short_hash
from relapse.workflows.hunt.fragments import traits_of


@dataclass(frozen=True)
class Cause:
    """Identifies a bug.

    An exception names its own cause. A wrong result or a crash is known by its program.
    """

    kind: str
    name: str
    raiser: str = ""  # the function that raises it, and the gist of its message
    layer: str = ""
    operators: tuple[str, ...] = ()
    circumstances: tuple[str, ...] = ()  # such as dtypes, or a backward pass

    @classmethod
    def of(cls, failure: Failure, layer: str, program: Candidate) -> "Cause":
        if failure.kind == "exception":
            return cls(
                failure.kind, failure.name, f"{failure.where}: {gist(failure.headline)[:40]}"
            )
        return cls(failure.kind, failure.name, "", layer).of_program(program)

    @classmethod
    def under(cls, failure: Failure, layer: str, circumstances: tuple[str, ...]) -> "Cause":
        """Returns the cause of a program that is known by its circumstances alone."""
        cause = cls.of(failure, layer, Candidate(""))
        return cause if failure.kind == "exception" else replace(cause, circumstances=circumstances)

    def of_program(self, program: Candidate) -> "Cause":
        operators, circumstances = traits_of(program)
        if self.name == "aliasing":  # `x + 0` and `x * 1` are dropped by one pass
            operators = frozenset(family_of(operator)[0] for operator in operators)
        found = (tuple(sorted(some)) for some in (operators, circumstances))
        return replace(self, operators=next(found), circumstances=next(found))

    def lowered_to(self, culprit: str) -> "Cause":
        """Returns it with the operator that triage blames, which is `sum` for `nansum`."""
        blamed = re.fullmatch(r"aten\.(\w+)\.\w+", culprit)
        return replace(self, operators=(usual_name(blamed[1]),)) if blamed else self

    @property
    def traits(self) -> tuple[str, ...]:
        return (*self.operators, *self.circumstances)

    @property
    def symptom(self) -> "Cause":
        """Returns the cause without anything of its program."""
        return replace(self, operators=(), circumstances=())

    @property
    def id(self) -> str:
        words = self.raiser.partition(":")[:1] if self.raiser else self.traits[:3]
        lead = f"wrong {self.name}" if self.kind == "mismatch" else self.name
        plain = "".join(c if c.isalnum() else " " for c in " ".join((lead, *words)).lower())
        return "_".join((*plain.split(), short_hash(self, 6)))

    def explains(self, other: "Cause") -> bool:
        """Says whether the other cause is this same bug.

        A program that does all that this one does, and little more, fails for its reason.
        """
        more = {*other.operators} - {*self.operators}
        covers = {*self.traits} <= {*other.traits} and len(more) <= (1 if self.operators else 0)
        return self.symptom == other.symptom and covers


class KnownCases:
    """Searches the cases that may be broken on this build."""

    def __init__(self, broken: Sequence[Program], survey: Callable[[Program], Candidate]) -> None:
        self._broken = broken
        self._surveyed = cache(lambda at: survey(broken[at]))

    def case_of(self, failure: Failure, cause: Cause) -> str:
        """Returns the name of the case that has this bug, or "" if none has."""
        for at, program in enumerate(self._broken):
            for signature in program.signatures or ():
                if not matches_loosely(signature, failure):
                    continue
                # A message names its bug. A wrong result or a crash needs a like program too.
                if isinstance(signature, Raises) or (
                    program.subject.layer == cause.layer
                    and (its := cause.of_program(self._surveyed(at))).operators
                    and its.explains(cause)
                ):
                    return program.case_name
        return ""
