"""Which failures are one bug, and which of them the suite has already."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

from relapse.model.failure import Failure, gist
from relapse.model.program import Program
from relapse.model.signatures import Mismatch, Raises
from relapse.rewriting.candidate import Candidate
from relapse.rewriting.fragments import traits_of
from relapse.storage.digests import short_hash


@dataclass(frozen=True)
class Cause:
    """An exception names its own cause. A wrong result or a crash is known by its program."""

    kind: str
    name: str
    raiser: str = ""  # the function that raises it, and the gist of its message
    layer: str = ""
    traits: tuple[str, ...] = ()

    @classmethod
    def of(cls, failure: Failure, layer: str, program: Candidate) -> "Cause":
        if failure.kind == "exception":
            return cls(
                failure.kind, failure.name, f"{failure.where}: {gist(failure.headline)[:40]}"
            )
        return cls(failure.kind, failure.name, "", layer, tuple(sorted(traits_of(program))))

    @property
    def id(self) -> str:
        words = self.raiser.partition(":")[:1] if self.raiser else self.traits[:3]
        lead = f"wrong {self.name}" if self.kind == "mismatch" else self.name
        plain = "".join(c if c.isalnum() else " " for c in " ".join((lead, *words)).lower())
        return "_".join((*plain.split(), short_hash(self, 6)))

    def explains(self, other: "Cause") -> bool:
        """A program that does all that this one does may well fail for the same reason."""
        alike = replace(self, traits=()) == replace(other, traits=())
        return alike and {*self.traits} <= {*other.traits}


class Known:
    """The cases that may be broken on this build."""

    def __init__(self, broken: Sequence[Program], survey: Callable[[Program], Candidate]) -> None:
        self._broken = broken
        self._traits = cache(lambda at: traits_of(survey(broken[at])))

    def case_of(self, failure: Failure, cause: Cause) -> str:
        """The name of the one that has this bug, if any does."""
        for at, program in enumerate(self._broken):
            for signature in program.signatures or ():
                if isinstance(signature, Raises):
                    found = replace(signature, during="").matches(failure)
                else:
                    aspect = signature.aspect if isinstance(signature, Mismatch) else ""
                    found = (
                        (aspect == failure.name if aspect else signature.matches(failure))
                        and program.subject.layer == cause.layer
                        and bool(traits := self._traits(at))
                        and traits <= {*cause.traits}
                    )
                if found:
                    return program.name.partition("::")[0]
        return ""
