"""The answer to "is this bug in this build?", which every command but `run` is a loop around."""

from dataclasses import dataclass
from enum import Enum

from relapse.model.failure import Failure


class Answer(str, Enum):
    ABSENT = "absent"
    PRESENT = "present"
    UNTESTABLE = "untestable"

    def exit_code(self, *, find_fix: bool = False) -> int:
        """As `git bisect run` reads it."""
        if self is Answer.UNTESTABLE:
            return 125
        return int((self is Answer.PRESENT) != find_fix)


@dataclass(frozen=True)
class Finding:
    answer: Answer
    reason: str  # one line
    failure: Failure | None = None  # the bug if present; if untestable, what was in the way
    tries: int = 1  # an "absent" rests on this many; a "present" came on this one
    notes: tuple[str, ...] = ()  # what was skipped or not compared
    skipped: bool = False  # untestable because the machine lacks something
    output: str = ""  # what the deciding run printed
