"""This module says what went wrong in a run, and when two failures are the same bug."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field
from itertools import groupby
from typing import Any, Literal, NamedTuple

from relapse.model.text import counted, plain

Kind = Literal["exception", "mismatch", "signal", "hang", "claim", "cost", "exit", "timeout"]
# The way to a value, step by step. Joined, it reads as Python: ("args[0]", "['cache']", ".grad").
Item = tuple[str, ...]

# Some releases of Inductor do not quote torch's own folder in the command that they give g++.
_UNQUOTED_PATH = re.compile(r"/torch/(lib|include): No such file|^ValueError: No closing quotation")
_MACHINE_TROUBLE = re.compile(
    r"No space left on device|Disk quota exceeded|Read-only file system|File too large"
    r"|File size limit exceeded|No module named 'setuptools'"
    r"|InvalidCxxCompiler|No working C\+\+ compiler|Failed to find C compiler|TritonMissing"
    r"|Python\.h: No such file|Killed signal terminated program",
    re.IGNORECASE,
)
_UNSUPPORTED = re.compile(r"^NotImplementedError: .*on current platform is not supported")
_OUT_OF_MEMORY = re.compile(
    r"OutOfMemoryError|CUDA error: out of memory|^MemoryError|can(no|')t allocate memory"
    r"|std::bad_alloc",
    re.IGNORECASE,
)
_INCIDENTAL = [
    (re.compile(r"0x[0-9a-fA-F]{5,}"), "<address>"),
    (re.compile(r"(?:(?<![\w:/])|(?<= -[IL]))(/[^\s/:'\"(),]+){2,}"), "<path>"),
    (re.compile(r"\b[a-z0-9]{40,}\b"), "<name>"),
]
# The files of what runs a program's code, and of what the compiler calls.
NEVER_AT_FAULT = re.compile(
    r"-packages/(torch|triton|sympy|_?pytest|pluggy|xdist|execnet|IPython)/"
)
_OWN_FRAMES, _INNERMOST_FRAMES = 6, 3  # of a stack that is shown
_VARIABLE = re.compile(r"\b[LG]\['\w+'\](\.\w+|\['?\w+'?\])*")  # as Dynamo's messages name one


def scrub(text: str) -> str:
    """Take out what differs from one run to the next: addresses, paths and generated names."""
    for pattern, replacement in _INCIDENTAL:
        text = pattern.sub(replacement, text)
    return text


def gist(headline: str) -> str:
    """Returns a message without its numbers, shapes and variables."""
    text = re.sub(r"\d+", "#", _VARIABLE.sub("#", scrub(headline)))
    return re.sub(r"[(\[][#su, .*-]*[)\]]", "#", text)[:120]


class Frame(NamedTuple):
    """Names a place in the program's own code, or in a library other than torch."""

    file: str
    line: int
    function: str = ""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


def telling_frames(stack: Sequence[Frame], own: Sequence[Frame]) -> Iterator[str]:
    """Words the frames of a stack that matter: the last of its `own`, and the innermost of all."""
    wanted, last = own[-_OWN_FRAMES:], len(stack) - _INNERMOST_FRAMES
    numbered = enumerate(stack)
    for is_shown, group in groupby(numbered, lambda pair: pair[1] in wanted or pair[0] >= last):
        frames = [frame for _, frame in group]
        if not is_shown or frames[_OWN_FRAMES + _INNERMOST_FRAMES :]:  # as in a recursion
            shown = frames[-_INNERMOST_FRAMES:] if is_shown else []
            yield f"  [{counted(len(frames) - len(shown), 'frame')} left out]"
            frames = shown
        for frame in frames:
            yield f'  File "{frame.file}", line {frame.line}, in {frame.function}'


@dataclass(frozen=True, kw_only=True)
class Operator:
    """Names the first operator of a graph that goes wrong."""

    name: str
    backward: bool = False
    frame: Frame | None = None
    module: str = ""  # its path in the compiled module: "layers.0.mlp"
    nearby: tuple[str, ...] = ()  # the operators around it
    # False if no operator is wrong on its own, and this is the one that gives the wrong value.
    isolated: bool = True

    def __str__(self) -> str:
        text = f"the backward of {self.name}" if self.backward else f"{self.name} (forward)"
        text += f" at {self.frame}" if self.frame else ""
        text += f", in module {self.module}" if self.module else ""
        return text if self.isolated else f"{text}, or something that is fused with it"


@dataclass(frozen=True, kw_only=True)
class Difference:
    """Describes one value that is not as it was in the eager run."""

    role: str  # "output", "input", "state" or "gradient"; for a repro's result, its key
    item: Item
    aspect: str
    expected: str
    actual: str
    # This is counted in tolerances, so that 1 is the limit. It is infinite where there is no scale.
    distance: float = float("inf")
    size: int = 0  # a tensor's number of elements; 0 for any other value
    count: int = 0  # how many of its elements differ
    largest: float = 0.0  # the largest of their errors
    relative: float = float("inf")  # the error as a share of the whole value
    # This is its size in roundings of half precision, if it is spread out as rounding's errors are.
    roundings: float = float("inf")
    is_inherited: bool = False  # the call left it untouched in both runs, so it differed before
    index: tuple[int, ...] = ()  # where the worst element is
    shared_with: Item = ()  # where the aspect is "aliasing"
    both_share: bool = False  # it shares memory with some other value in each of the two runs
    of_keys: bool = False  # it is a dict, and its keys or their order differ

    @property
    def is_beyond_tolerance(self) -> bool:
        return self.distance > 1

    def __str__(self) -> str:
        detail = f"eager {self.expected}, compiled {self.actual}"
        if self.size > 1:
            spread = f"{self.count} of {self.size} values differ, by up to {self.largest:.3g}"
            detail = f"{spread}; at {list(self.index)}: {detail}"
        return f"{''.join(self.item)}: {detail}"


@dataclass(frozen=True)
class Failure:
    """Says what went wrong in a run.

    kind       name                                 where
    exception  the innermost exception's type       the function that raised it
    mismatch   the aspect: value, dtype, ...        its `roles`, in words
    signal     SIGSEGV and the like
    hang       the case's own deadline passed
    claim      the claim that does not hold
    cost       the cost that is over its limit      the back ends
    exit       the process ended early, or with a status other than 0
    timeout    the time limit passed
    """

    kind: Kind
    name: str
    message: str = ""
    where: str = ""
    wrappers: tuple[str, ...] = ()  # the exceptions that torch wrapped it in, outermost first
    traceback: str = field(default="", compare=False)
    _: KW_ONLY
    call: str = ""  # the call in which it showed: "call 2 of forward"
    function: str = ""  # the compiled function of that call
    place: str = ""  # the test, cell or process that made the call
    frames: tuple[Frame, ...] = field(default=(), compare=False)  # outermost first
    site: Frame | None = field(default=None, compare=False)  # the line that a crash came from
    excerpt: str = field(default="", compare=False)  # what matters of its traceback or stack
    roles: tuple[str, ...] = ()  # the role of each value that differs
    parts: int = 0  # how many tensors and plain values differ
    # The first value that differs.
    item: Item = ()
    index: tuple[int, ...] = ()
    expected: str = ""
    actual: str = ""
    # These three are given for a tensor of several elements, as in `Difference`.
    size: int = 0
    count: int = 0
    largest: str = ""
    shared_with: Item = ()
    both_share: bool = field(default=False, compare=False)
    of_keys: bool = False
    rejection: Any = field(default=None, compare=False)  # eager's Failure, where compiled returns
    graph: int = 0  # the number of the graph, where lockstep found it
    operator: Operator | None = None

    def __post_init__(self) -> None:
        if self.kind == "mismatch" and self.where and not self.roles:
            object.__setattr__(self, "roles", (self.where,))
        object.__setattr__(self, "parts", self.parts or len(self.roles))

    @classmethod
    def mismatch(cls, differences: Sequence[Difference], call: str = "") -> "Failure":
        first, lead = differences[0], f"{call}, " if call else ""
        roles = tuple(dict.fromkeys(difference.role for difference in differences))
        several = first.size > 1
        return cls(
            "mismatch",
            first.aspect,
            "\n".join(f"{lead}{difference}" for difference in differences[:10]),
            ", ".join(roles),
            call=call,
            roles=roles,
            parts=len(differences),
            item=first.item,
            index=first.index,
            expected=first.expected,
            actual=first.actual,
            size=first.size if several else 0,
            count=first.count if several else 0,
            largest=f"{first.largest:.3g}" if several else "",
            shared_with=first.shared_with,
            both_share=first.both_share,
            of_keys=first.of_keys,
        )

    @property
    def test(self) -> str:
        """Returns the place, if it is in one of pytest's tests."""
        return self.place if "::" in self.place else ""

    @property
    def location(self) -> str:
        """Words where it is. A wrong value may lead to a crash, but never to the compiler's own."""
        if self.operator and not (self.site and self.wrappers):
            return str(self.operator)
        return f"{self.site}, in {self.site.function}" if self.site else ""

    @property
    def headline(self) -> str:
        """Returns the line of the message that says the most."""
        lines = [line.strip() for line in self.message.splitlines() if line.strip()] or [""]
        if self.name == "CppCompileError":
            return next((line[line.index("error:") :] for line in lines if "error:" in line), "")
        return lines[-1] if self.name == "CompilationError" else lines[0]

    def __str__(self) -> str:
        return plain(self._summary())

    def _summary(self) -> str:
        headline = scrub(self.headline)[:300]
        if self.kind == "exception":
            return f"{self.name}: {headline}" if headline else f"{self.name} in {self.where}"
        if self.kind == "mismatch":
            return f"{self.name} mismatch: {headline}"
        if self.kind == "claim":
            return f"claim failed: {self.name}"
        return f"{self.name}: {headline}" if headline else self.name

    def is_same_bug(self, other: "Failure | None", *, edited: bool = False) -> bool:
        """Says whether two failures are one bug, whatever their shapes and values.

        Across builds the program's own names tell failures apart, and torch's may have changed.
        For a program that was `edited` on one build, it is the other way round.
        """
        if other is None or (self.kind, self.name) != (other.kind, other.name):
            return False
        if self.kind == "exception":
            words = gist(self.headline)
            by_raiser = not re.search(r"[A-Za-z]{3}", words) or (edited and self.wrappers)
            return words == gist(other.headline) and (not by_raiser or self.where == other.where)
        if self.kind != "mismatch":
            return True
        # A field that either lacks, as those of the first results format do, tells nothing apart.
        marks: list[tuple[object, object]] = []
        if self.name == "raises":
            marks.append((gist(self.expected), gist(other.expected)))
        if not edited:
            marks += [(self.function, other.function), (self.place, other.place)]
            marks += [] if self.graph or other.graph else [(self.item, other.item)]
        roles = {self.roles, other.roles}
        moved = edited and roles == {("input",), ("state",)}  # an argument may have become a global
        return (len(roles) == 1 or moved) and all(a == b for a, b in marks if a and b)

    @property
    def out_of_memory(self) -> bool:
        return self._says(_OUT_OF_MEMORY)

    @property
    def needs_another_machine(self) -> bool:
        """Says whether torch refuses to compile this here, as with flex attention without AVX2."""
        return self._says(_UNSUPPORTED)

    @property
    def blames_machine(self) -> bool:
        """Says whether it is no fault of torch's, as a full disk or a kill from outside is not."""
        if self.kind == "signal":
            return self.name in ("SIGKILL", "SIGTERM", "SIGINT", "SIGHUP", "SIGXFSZ")
        return self._says(_MACHINE_TROUBLE) or self._says(_UNQUOTED_PATH) or self.out_of_memory

    @property
    def machine_fault(self) -> str:
        """Words a failure that blames the machine."""
        if self._says(_UNQUOTED_PATH):
            return (
                "the machine is at fault: Inductor cannot link against a torch whose path has a "
                "space or a quote. Install it, or set RELAPSE_CACHE, under a path without one"
            )
        return f"the machine is at fault, not torch: {self}"

    def _says(self, pattern: re.Pattern[str]) -> bool:
        return self.kind == "exception" and bool(pattern.search(f"{self.name}: {self.message}"))
