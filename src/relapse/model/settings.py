"""This module says how a program is compiled, and how closely its runs are compared."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

# (relative, absolute), by dtype. docs/check.md says how they apply.
TOLERANCES = {
    "float64": (1e-7, 1e-10),
    "complex128": (1e-7, 1e-10),
    "float32": (1e-4, 1e-6),
    "complex64": (1e-4, 1e-6),
    "float16": (5e-3, 1e-4),
    "complex32": (5e-3, 1e-4),
    "bfloat16": (3e-2, 1e-4),
    "float8": (0.13, 1e-3),
}


@dataclass(frozen=True)
class Steering:
    """This tells PyTorch's CompilerBisector what to turn off. With no `subsystem` it watches."""

    backend: str
    subsystem: str = ""
    steps: int = 0  # this many steps of that subsystem stay on
    without: tuple[str, ...] = ()  # passes and patterns to leave out, by name


@dataclass(frozen=True, kw_only=True)
class Settings:
    """These are the changes that are made to a program from outside, without an edit.

    With none, a program runs as it is written.
    """

    device: str = ""  # this is handed to a repro; a script chooses its own
    # Options of torch.compile that overrule the program's: backend, mode, dynamic, ...
    compile: Mapping[str, object] = field(default_factory=dict)
    wrapper: Literal["python", "cpp"] | None = None  # the language of Inductor's wrapper code
    route: Literal["export", "aoti"] | None = None  # takes the place of torch.compile
    config: Mapping[str, object] = field(default_factory=dict)  # by "torch._inductor.config.x"
    env: Mapping[str, str] = field(default_factory=dict)
    steering: Steering | None = None

    def compiling(self, **options: object) -> "Settings":
        return replace(self, compile={**self.compile, **options})


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """This says how closely two runs must agree.

    With no tolerance given, each dtype has its own, scaled to the values compared.
    """

    rtol: float | None = None
    atol: float | None = None
    strides: bool = False
    signed_zeros: bool = False

    @property
    def has_tolerance(self) -> bool:
        """Says whether the user gave a tolerance, and so has said how much rounding to allow."""
        return self.rtol is not None or self.atol is not None

    def overruled_by(self, other: "Comparison") -> "Comparison":
        return Comparison(
            rtol=self.rtol if other.rtol is None else other.rtol,
            atol=self.atol if other.atol is None else other.atol,
            strides=self.strides or other.strides,
            signed_zeros=self.signed_zeros or other.signed_zeros,
        )
