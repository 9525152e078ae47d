"""This module has the account of a judgement: what became of each call, value and graph.

"Absent", "pass", "fixed" and "verified" all rest on `Account.objection`, and on nothing else.
"""

from dataclasses import dataclass
from enum import Enum

NEVER_COMPARED = "was never compared:"


class Standing(Enum):
    AGREED = "agreed"
    DIFFERED = "differed"
    # Noise moved it, and lockstep found both the tracing and the graph right.
    SETTLED = "settled in lockstep"
    # The rest were not compared. The first three are notes, and the last means "cannot tell".
    UNSAMPLED = "left out by sampling or by a limit"
    IN_EAGER = "run in eager"
    LEFT_OUT = "no work of the compiler's"
    UNPROVEN = "unproven"

    @property
    def is_compared(self) -> bool:
        return self in (Standing.AGREED, Standing.DIFFERED, Standing.SETTLED)


@dataclass(frozen=True)
class Posting:
    """This says what became of one call, value, function, graph or run."""

    subject: str  # "call 2 of forward, output[0]"
    standing: Standing
    why: str = ""  # the reason, if it was not compared


@dataclass(frozen=True)
class Account:
    postings: tuple[Posting, ...] = ()

    def having(self, standing: Standing) -> list[Posting]:
        return [posting for posting in self.postings if posting.standing is standing]

    @property
    def objection(self) -> str:
        """Says why this is no account of agreement. It is empty only if something did agree."""
        for posting in self.having(Standing.UNPROVEN):
            return f"{posting.subject} {posting.why}"
        for posting in self.having(Standing.DIFFERED):
            return f"{posting.subject} differs"
        if not any(posting.standing.is_compared for posting in self.postings):
            return "nothing was compared"
        return ""
