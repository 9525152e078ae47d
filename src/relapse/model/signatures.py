"""How a case says that it fails. Any other failure is another bug."""

import re
import signal
from dataclasses import dataclass

from relapse.model.errors import RelapseError
from relapse.model.failure import Failure

ASPECTS = (
    "value",
    "dtype",
    "shape",
    "stride",
    "aliasing",
    "structure",
    "raises",
    "signed_zero",
    "mode",
)


def check_pattern(pattern: str) -> None:
    try:
        re.compile(pattern)
    except re.error as error:
        raise RelapseError(
            f"{pattern!r} is not a regular expression ({error}). Escape its special characters."
        ) from None


@dataclass(frozen=True)
class Raises:
    """An exception of this type, bare or inside torch's wrappers, whose message has `pattern`.

    Where the message says little, `inside` names the function that raises it, and `during` the
    compiled function whose call it ends, or "backward" for a backward pass.
    """

    type: str
    pattern: str = ""
    inside: str = ""
    during: str = ""

    def __post_init__(self) -> None:
        if not isinstance(self.type, str):
            raise RelapseError(f"Raises takes the type's name as a string, not {self.type!r}.")
        check_pattern(self.pattern)

    def __repr__(self) -> str:
        """Stored digests and bisections have it in their keys, from before there was `during`."""
        during = f", during={self.during!r}" if self.during else ""
        stated = f"type={self.type!r}, pattern={self.pattern!r}, inside={self.inside!r}"
        return f"Raises({stated}{during})"

    def matches(self, failure: Failure) -> bool:
        return (
            failure.kind == "exception"
            and self.type in (failure.name, *failure.wrappers)
            and re.search(self.pattern, failure.message, re.DOTALL) is not None
            and self.inside in ("", failure.where)
            and self.during in ("", failure.function)
        )


@dataclass(frozen=True)
class Mismatch:
    """These returned items differ from eager's in this aspect, and no other item differs.

    `items` are keys of the dict that the repro returns, joined by commas; anything but a dict is
    the one item "result". The aspect "raises" means that eager raises and compiled returns.
    `pattern` can pin the wrong value, as in r"compiled 0\\.0".
    """

    items: str = "result"
    aspect: str = "value"
    pattern: str = ""

    def __post_init__(self) -> None:
        if self.aspect not in ASPECTS:
            raise RelapseError(f"{self.aspect!r} is no aspect. Choose from {', '.join(ASPECTS)}.")
        check_pattern(self.pattern)

    def matches(self, failure: Failure) -> bool:
        def named(items: str) -> set[str]:
            return {item.strip() for item in items.split(",")}

        return (
            failure.kind == "mismatch"
            and failure.name == self.aspect
            and named(failure.where) == named(self.items)
            and re.search(self.pattern, failure.message) is not None
        )


@dataclass(frozen=True)
class Signal:
    """The process dies of this signal."""

    name: str

    def __post_init__(self) -> None:
        if self.name not in signal.Signals.__members__:
            raise RelapseError(f"{self.name!r} is not a signal. Write a name such as 'SIGSEGV'.")

    def matches(self, failure: Failure) -> bool:
        return failure.kind == "signal" and failure.name == self.name


@dataclass(frozen=True)
class Hang:
    """No result within this many seconds of the first compiled call."""

    seconds: float

    def matches(self, failure: Failure) -> bool:
        return failure.kind == "hang"


@dataclass(frozen=True)
class FailedClaim:
    """The results are right, but the claim that says this does not hold."""

    says: str

    def matches(self, failure: Failure) -> bool:
        return failure.kind == "claim" and failure.name == self.says


Signature = Raises | Mismatch | Signal | Hang | FailedClaim
