"""This module has a build of torch, the machine under it, and what a case needs of the two."""

import operator
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from relapse.model.errors import RelapseError
from relapse.model.versions import Version

# The vectors that Inductor's C++ kernels use, where DEFAULT is none. Each implies those before it.
X86_LEVELS = ("DEFAULT", "AVX2", "AVX512")
_COMPARISONS = {
    ">=": operator.ge,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    "<": operator.lt,
}
_CLAUSE = re.compile(rf"\s*({'|'.join(_COMPARISONS)})\s*(\d+\.\d+(?:\.\d+)?)(?:\.\*)?\s*")
# This asks a build to emulate a GPU. As a variable, it reaches every process of every task.
EMULATED_GPU = "RELAPSE_EMULATED_GPU"


def emulating(env: Mapping[str, str], wanted: bool = True) -> dict[str, str]:
    """Adds the request for an emulated GPU to the variables that a build's processes get."""
    return {**env, EMULATED_GPU: "H100"} if wanted else dict(env)


@dataclass(frozen=True)
class Build:
    """This is an interpreter that has torch. It needs nothing else."""

    python: Path = Path(sys.executable)
    label: str = "this interpreter"
    overlay: Path | None = None  # a folder holding a `torch` that goes first on the import path
    home: Path | None = None  # torch must be imported from inside this folder


@dataclass(frozen=True)
class Gpu:
    name: str
    capability: str  # "9.0"
    sms: int
    memory_gb: float

    @property
    def is_emulated(self) -> bool:
        """Says whether the driver that named it was Relapse's own."""
        return self.name.endswith("(emulated)")


@dataclass(frozen=True, kw_only=True)
class Machine:
    """This is what a build said about itself when it ran."""

    torch: str
    commit: str = ""  # torch.version.git_version
    triton: str | None = None
    python: str = ""
    compiler: str | None = None
    cpu: str = "DEFAULT"  # the vector level that Inductor really uses
    gpu: Gpu | None = None
    why_no_gpu: str = ""
    patched: bool = False  # the compiler's Python is not as it was installed

    @property
    def version(self) -> Version:
        return Version.parse(self.torch)

    @property
    def is_emulated(self) -> bool:
        return self.gpu is not None and self.gpu.is_emulated

    def __str__(self) -> str:
        parts = [
            f"torch {self.torch}" + (f" ({self.commit[:10]})" if self.commit else ""),
            *(["patched"] if self.patched else []),
            f"Triton {self.triton}" if self.triton else "no Triton",
            f"Python {self.python}",
            self.compiler or "no C++ compiler",
            f"CPU {self.cpu}",
            self.gpu.name if self.gpu else "no GPU",
        ]
        return ", ".join(parts)


@dataclass(frozen=True, kw_only=True)
class Needs:
    """This is the least that a case or a control can run on.

    `because` joins the reason for a skip.
    """

    torch: str | None = None
    python: str = field(default="", repr=False)  # a range, such as ">=3.11,<3.14"
    triton: bool = False
    capability: str | None = None
    sms: int = 0
    gpu_memory_gb: float = 0
    cpu: str | None = None
    because: str = ""

    def __post_init__(self) -> None:
        for version in filter(None, (self.torch, self.capability)):
            Version.parse(version)
        if self.python and not all(map(_CLAUSE.fullmatch, str(self.python).split(","))):
            raise RelapseError(
                f"{self.python!r} is no range of Pythons. Write '>=3.12' or '>=3.11,<3.14'."
            )
        if self.cpu not in (None, *X86_LEVELS):
            raise RelapseError(f"{self.cpu!r} is no vector level. Choose from {X86_LEVELS}.")

    def unmet(self, machine: Machine, device: str) -> str | None:
        """Returns the first need that this machine does not meet, in words."""
        hardware = self._gpu_lack(machine) if device == "cuda" else self._cpu_lack(machine)
        lack = hardware or self._software_lack(machine)
        return f"{lack} ({self.because})" if lack and self.because else lack

    def _software_lack(self, machine: Machine) -> str | None:
        if self.torch and machine.version.base < Version.parse(self.torch).base:
            return f"needs torch {self.torch}, and this is {machine.torch}"
        if self.python and machine.python and not _is_within(machine.python, self.python):
            return f"needs Python {self.python}, and this is {machine.python}"
        return "needs Triton" if self.triton and not machine.triton else None

    def _cpu_lack(self, machine: Machine) -> str | None:
        if self.cpu and machine.cpu not in X86_LEVELS[X86_LEVELS.index(self.cpu) :]:
            return f"needs a CPU with {self.cpu}, and this one has {machine.cpu}"
        return None

    def _gpu_lack(self, machine: Machine) -> str | None:
        gpu = machine.gpu
        if gpu is None:
            return f"needs a GPU: {machine.why_no_gpu}"
        if self.capability and float(gpu.capability) < float(self.capability):
            return f"needs compute capability {self.capability}; {gpu.name} has {gpu.capability}"
        if gpu.sms < self.sms:
            return f"needs {self.sms} SMs; {gpu.name} has {gpu.sms}"
        if gpu.memory_gb < self.gpu_memory_gb:
            return f"needs {self.gpu_memory_gb:g} GB on the GPU; {gpu.name} has {gpu.memory_gb:g}"
        return None


def _is_within(python: str, wanted: str) -> bool:
    """Says whether a version of Python lies in a range.

    Each clause compares as many parts as it has, so 3.12.4 is both "==3.12" and "<=3.12".
    """
    own = [int(part) for part in re.findall(r"\d+", python)]
    for sign, version in _CLAUSE.findall(wanted):
        edge = [int(part) for part in version.split(".")]
        if not _COMPARISONS[sign](own[: len(edge)], edge):
            return False
    return True
