"""What went wrong in a run, and when two failures are the same one."""

import re
from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["exception", "mismatch", "signal", "hang", "claim", "exit", "timeout"]

# Some releases of Inductor do not quote torch's own folder in the command that they give g++.
_UNQUOTED_PATH = re.compile(r"/torch/(lib|include): No such file|^ValueError: No closing quotation")
_MACHINE_TROUBLE = re.compile(
    r"No space left on device|Disk quota exceeded|Read-only file system|File too large"
    r"|File size limit exceeded|No module named 'setuptools'"
    r"|InvalidCxxCompiler|No working C\+\+ compiler|Failed to find C compiler|TritonMissing"
    r"|Python\.h: No such file|Killed signal terminated program"
    r"|OutOfMemoryError|CUDA error: out of memory|^MemoryError|can(no|')t allocate memory",
    re.IGNORECASE,
)

_INCIDENTAL = [
    (re.compile(r"0x[0-9a-fA-F]{5,}"), "<address>"),
    (re.compile(r"(?:(?<![\w:/])|(?<= -[IL]))(/[^\s/:'\"(),]+){2,}"), "<path>"),
    (re.compile(r"\b[a-z0-9]{40,}\b"), "<name>"),
]


def scrub(text: str) -> str:
    """Take out what differs from one run to the next: addresses, paths and generated names."""
    for pattern, replacement in _INCIDENTAL:
        text = pattern.sub(replacement, text)
    return text


@dataclass(frozen=True)
class Failure:
    """
    kind       name                                 where
    exception  the innermost exception's type       the function that raised it
    mismatch   value, dtype, shape, stride,         the items that differ
               aliasing, structure or raises
    signal     SIGSEGV and the like
    hang       the case's own deadline passed
    claim      the claim that does not hold
    exit       the process ended early, or with a status other than 0
    timeout    the time limit passed
    """

    kind: Kind
    name: str
    message: str = ""
    where: str = ""
    wrappers: tuple[str, ...] = ()  # the exceptions that torch wrapped it in, outermost first
    traceback: str = field(default="", compare=False)

    @property
    def headline(self) -> str:
        """The line of the message that says the most."""
        lines = [line.strip() for line in self.message.splitlines() if line.strip()] or [""]
        if self.name == "CppCompileError":
            return next((line[line.index("error:") :] for line in lines if "error:" in line), "")
        return lines[-1] if self.name == "CompilationError" else lines[0]

    def __str__(self) -> str:
        headline = scrub(self.headline)[:300]
        if self.kind == "exception":
            return f"{self.name}: {headline}" if headline else f"{self.name} in {self.where}"
        if self.kind == "mismatch":
            return f"{self.name} mismatch: {headline}"
        if self.kind == "claim":
            return f"claim failed: {self.name}"
        return f"{self.name}: {headline}" if headline else self.name

    @property
    def identity(self) -> tuple[str, ...]:
        """Equal for two failures that are taken for one bug, whatever the shapes and the build."""
        if self.kind == "exception":
            gist = re.sub(r"\d+", "#", scrub(self.headline))
            gist = re.sub(r"[(\[][#su, .*-]*[)\]]", "#", gist)  # shapes of any rank
            wordless = not re.search(r"[A-Za-z]{3}", gist)
            return self.kind, self.name, gist[:120], self.where if wordless else ""
        if self.kind == "mismatch":
            return self.kind, self.name, self.where
        return self.kind, self.name

    @property
    def blames_machine(self) -> bool:
        """A full disk, a missing compiler or a kill from outside says nothing about torch."""
        if self.kind == "signal":
            return self.name in ("SIGKILL", "SIGTERM", "SIGINT", "SIGHUP", "SIGXFSZ")
        return self._says(_MACHINE_TROUBLE) or self._says(_UNQUOTED_PATH)

    @property
    def machine_fault(self) -> str:
        """In words, for a failure that blames the machine."""
        if self._says(_UNQUOTED_PATH):
            return (
                "the machine is at fault: Inductor cannot link against a torch whose path has a "
                "space or a quote. Install it, or set RELAPSE_CACHE, under a path without one"
            )
        return f"the machine is at fault, not torch: {self}"

    def _says(self, pattern: re.Pattern[str]) -> bool:
        return self.kind == "exception" and bool(pattern.search(f"{self.name}: {self.message}"))
