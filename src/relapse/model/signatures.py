"""This module says how a case says that it fails. Any other failure is another bug."""

import re
import signal
from dataclasses import KW_ONLY, dataclass, fields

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
    """This matches an exception of this type, bare or wrapped, whose message has `pattern`.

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

    def matches(self, failure: Failure) -> bool:
        return (
            failure.kind == "exception"
            and self.type in (failure.name, *failure.wrappers)
            and re.search(self.pattern, failure.message, re.DOTALL) is not None
            and self.inside in ("", failure.where)
            and self.during in ("", failure.function)
        )


@dataclass(frozen=True, repr=False)
class Mismatch:
    """These returned items differ from eager's in this aspect, and no other item differs.

    `items` are keys of the dict that the repro returns, joined by commas; anything but a dict is
    the one item "result". The aspect "raises" means that eager raises and compiled returns.

    The keywords pin the first value that differs, and `...` leaves one open. A set or a range
    allows any of its members. `pattern` is searched for in the failure's message.
    """

    items: str = "result"
    aspect: str = "value"
    pattern: str = ""
    _: KW_ONLY
    count: object = ...  # how many of the tensor's elements differ
    size: object = ...  # how many elements it has
    largest: object = ...  # the largest error, to three digits
    at: object = ...  # the index of the worst element
    eager: object = ...  # the value there, to six digits; or the dtype, the shape, ...
    compiled: object = ...
    # How many tensors and plain values differ. Beside the keywords above, it is one for each item.
    parts: int | None = None

    def __post_init__(self) -> None:
        if self.aspect not in ASPECTS:
            raise RelapseError(f"{self.aspect!r} is no aspect. Choose from {', '.join(ASPECTS)}.")
        check_pattern(self.pattern)
        for name, kinds in _PINNED_KINDS.items():
            given = getattr(self, name)
            members = given if isinstance(given, (set, frozenset)) else [given]
            if not members or not all(one is ... or isinstance(one, kinds) for one in members):
                raise RelapseError(
                    f"Mismatch cannot take {name}={given!r}. Write it as in "
                    "Mismatch(count=2, size=6, largest=0.5, at=(0, 1), eager=1, compiled={0, 2})."
                )
            if isinstance(given, set):
                object.__setattr__(self, name, frozenset(given))

    def __repr__(self) -> str:
        """Spells it as a test module does, without the defaults."""
        said = [] if self.items == "result" else [repr(self.items)]
        for field in fields(self)[1:]:
            value = getattr(self, field.name)
            if isinstance(value, frozenset):
                said.append(f"{field.name}={{{', '.join(sorted(map(repr, value)))}}}")
            elif value != field.default:
                said.append(f"{field.name}={value!r}")
        return f"Mismatch({', '.join(said)})"

    @property
    def has_fields(self) -> bool:
        """Says whether a keyword pins something of the first value that differs."""
        return any(getattr(self, name) is not ... for name in _PINNED_KINDS)

    def matches(self, failure: Failure) -> bool:
        named = {item.strip() for item in self.items.split(",")}
        # A key may have a comma of its own.
        same_items = named == {*failure.roles} or self.items == ", ".join(failure.roles)
        parts = self.parts or (len(failure.roles) if self.has_fields else failure.parts)
        return (
            (failure.kind, failure.name, failure.parts) == ("mismatch", self.aspect, parts)
            and same_items
            and _allows(self.count, str(failure.count))
            and _allows(self.size, str(failure.size))
            and _allows(self.largest, failure.largest, digits=3)
            and _allows(self.at, str(failure.index) if failure.size else "")
            and _allows(self.eager, failure.expected)
            and _allows(self.compiled, failure.actual)
            and re.search(self.pattern, failure.message) is not None
        )


_PINNED_KINDS: dict[str, tuple[type, ...]] = {
    "count": (int, range),
    "size": (int, range),
    "largest": (int, float, range),
    "at": (tuple,),
    "eager": (object,),
    "compiled": (object,),
}


def _allows(pinned: object, seen: str, digits: int = 6) -> bool:
    """Says whether `seen`, a value as a failure holds it, is what a signature pins."""
    if pinned is ...:
        return True
    if isinstance(pinned, frozenset):
        return any(_allows(member, seen, digits) for member in pinned)
    if isinstance(pinned, range):
        return re.fullmatch(r"-?\d+", seen) is not None and int(seen) in pinned
    spellings = {str(pinned), repr(pinned)}
    if isinstance(pinned, (int, float)) and not isinstance(pinned, bool):
        rounded = f"{pinned:.{digits}g}"
        if isinstance(pinned, float) or float(rounded) == pinned:  # a whole number is exact
            spellings.add(rounded)
    return seen in spellings


@dataclass(frozen=True)
class Signal:
    """This matches the death of the process by this signal."""

    name: str

    def __post_init__(self) -> None:
        if self.name not in signal.Signals.__members__:
            raise RelapseError(f"{self.name!r} is not a signal. Write a name such as 'SIGSEGV'.")

    def matches(self, failure: Failure) -> bool:
        return failure.kind == "signal" and failure.name == self.name


@dataclass(frozen=True)
class Hang:
    """This matches a run that has no result this many seconds after its first compiled call."""

    seconds: float

    def matches(self, failure: Failure) -> bool:
        return failure.kind == "hang"


@dataclass(frozen=True)
class FailedClaim:
    """This matches a run with right results, in which the claim that says this is untrue."""

    says: str

    def matches(self, failure: Failure) -> bool:
        return failure.kind == "claim" and failure.name == self.says


Signature = Raises | Mismatch | Signal | Hang | FailedClaim
