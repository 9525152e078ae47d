"""This module has what a test module claims about a repro, and the variants that follow."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypeVar

from relapse.model.claims import EAGER, Claim, CostsAtMost
from relapse.model.errors import RelapseError
from relapse.model.machine import Machine, Needs
from relapse.model.retries import Flaky
from relapse.model.signatures import Hang, Mismatch, Raises, Signature
from relapse.model.versions import Releases, Status, Version, status_in

DEVICES = ("cpu", "cuda")
LAYERS = ("dynamo", "aotautograd", "decompositions", "inductor", "export")
# Each back end runs one layer more than the one before it, so the first to show a bug names it.
LADDER = {
    "eager": "dynamo",
    "aot_eager": "aotautograd",
    "aot_eager_decomp_partition": "decompositions",
    "inductor": "inductor",
}

SOURCES = ("measured", "emulated", "cpu", "report")
IMPACTS = {
    "release": "It was a blocker or a cherry-pick for release {}.",
    "project": "{} was hit by it, or works round it.",
    "model": "It shows in {}.",
}

Role = Literal["eager", "compiled", "control"]
T = TypeVar("T")
OneOrMore: TypeAlias = T | tuple[T, ...] | list[T]


def _all(value: OneOrMore[T]) -> tuple[T, ...]:
    return tuple(value) if isinstance(value, (tuple, list)) else (value,)


@dataclass(frozen=True)
class Control:
    """This is the repro with one ingredient changed, which must agree with eager on every build.

    `arguments` go to the repro; `compile` overrides the options of its calls to `compile`.
    `workaround` words the change as advice, where a user could adopt it.
    """

    arguments: Mapping[str, object] = field(default_factory=dict)
    _: KW_ONLY
    compile: Mapping[str, object] = field(default_factory=dict)
    workaround: str = field(default="", repr=False)
    needs: Needs = Needs()
    devices: OneOrMore[str] = field(default=DEVICES, repr=False)
    claims: OneOrMore[Claim | CostsAtMost] | None = None  # None keeps the case's


@dataclass(frozen=True)
class Hardware:
    """This says that the bug depends on the hardware.

    Elsewhere than where it was measured, a build is unknown.
    """

    why: str
    _: KW_ONLY
    cpu: OneOrMore[str] = ()  # vector levels
    gpu: OneOrMore[str] = ()  # compute capabilities

    def is_like(self, machine: Machine, device: str) -> bool:
        if device == "cuda":
            return machine.gpu is not None and machine.gpu.capability in _all(self.gpu)
        return machine.cpu in _all(self.cpu)


@dataclass(frozen=True)
class EagerBroken:
    """This names the releases on which the program fails even in eager, and so is skipped."""

    why: str
    releases: Releases


@dataclass(frozen=True)
class Impact:
    """This says why a bug matters: it names a release, a project or a model that the bug hurt."""

    kind: str
    name: str
    link: str  # to the page that shows it

    def __post_init__(self) -> None:
        if self.kind not in IMPACTS:
            raise RelapseError(f"An Impact's kind is one of {tuple(IMPACTS)}, not {self.kind!r}.")
        if not (isinstance(self.name, str) and self.name.strip()):
            raise RelapseError(f"An Impact names its {self.kind} in words, not as {self.name!r}.")
        if not re.fullmatch(r"https?://\S+", str(self.link)):
            raise RelapseError(
                f"An Impact ends with the address of the page that shows it, not {self.link!r}."
            )

    def __str__(self) -> str:
        return IMPACTS[self.kind].format(self.name)


@dataclass(frozen=True)
class CudaRange:
    """This says how a case's range on CUDA is known. docs/emulation.md describes each field."""

    source: str  # of what the range says beyond the releases in `gpu`
    _: KW_ONLY
    gpu: OneOrMore[str] = ()  # the releases that a real GPU ran
    emulated_to: str | None = None  # the latest release emulated, if emulation shows this bug
    not_emulated: str = ""  # why it does not
    broken: OneOrMore[Releases] | None = None  # where it differs from the case's own

    def __post_init__(self) -> None:
        if self.source not in SOURCES:
            raise RelapseError(f"A CudaRange's source is one of {SOURCES}, not {self.source!r}.")
        if self.source == "emulated" and not self.emulated_to:
            raise RelapseError("An emulated CudaRange needs `emulated_to`, its latest release.")
        if self.emulated_to and not self.gpu:
            raise RelapseError("A case counts under emulation only once a real `gpu` has shown it.")
        if not all(isinstance(window, Releases) for window in _all(self.broken or ())):
            raise RelapseError(f"A CudaRange's `broken` takes Releases(...), not {self.broken!r}.")
        for release in filter(None, (*_all(self.gpu), self.emulated_to)):
            Version.parse(release)

    @property
    def on_gpu(self) -> list[Version]:
        return sorted(map(Version.parse, _all(self.gpu)), key=lambda release: release.order)

    def backs_a_pass(self, windows: tuple[Releases, ...], machine: Machine) -> bool:
        """Says whether such a machine has run this build, or one before it with no edge between."""
        if machine.is_emulated and self.source == "emulated":
            return True
        ran, build = self.on_gpu, machine.version
        if machine.is_emulated and self.emulated_to:
            ran.append(Version.parse(self.emulated_to))
        edges = [Version.parse(e) for w in windows for e in (w.since, w.fixed_in) if e]
        return any(
            build.is_past(seen) and all(seen.is_past(e) == build.is_past(e) for e in edges)
            for seen in ran
        )


@dataclass(frozen=True, kw_only=True)
class Regression:
    """This is one form of a reported bug. docs/adding-a-case.md describes each field."""

    issue: int | None
    layer: str
    fails: OneOrMore[Signature] | Mapping[str, OneOrMore[Signature]]
    broken: OneOrMore[Releases]
    controls: Mapping[str, Control | Mapping[str, object]]
    devices: OneOrMore[str] = "cpu"
    measured_from: str = "2.8.0"
    cuda: CudaRange | None = None
    found_from: OneOrMore[int] = ()
    fix: int | None = None
    also: OneOrMore[int] = ()
    same_bug_as: OneOrMore[int] = ()
    disputed: str = ""
    impact: OneOrMore[Impact] = ()

    function: str = "run"
    arguments: Mapping[str, object] = field(default_factory=dict)
    eager_arguments: Mapping[str, object] = field(default_factory=dict)
    rtol: float | None = None
    atol: float | None = None
    eager_raises: Raises | None = None
    accepts: OneOrMore[Raises] = ()
    claims: OneOrMore[Claim | CostsAtMost] = ()
    preconditions: OneOrMore[Claim] = ()
    graphless: bool = False

    needs: Needs = Needs()
    hardware: Hardware | None = None
    eager_broken: EagerBroken | None = None
    flaky: Flaky | None = None
    slow: bool = False

    def __post_init__(self) -> None:
        def require(fine: object, problem: str) -> None:
            if not fine:
                raise RelapseError(f"regression(issue={self.issue!r}): {problem}")

        devices = _all(self.devices)
        require(
            isinstance(self.issue, int | None),
            "`issue` is the report's number, without quotes. Until there is one, it is None.",
        )
        require(self.layer in LAYERS, f"`layer` is one of {LAYERS}, not {self.layer!r}.")
        require(devices and set(devices) <= set(DEVICES), f"`devices` come from {DEVICES}.")
        require(
            all(isinstance(window, Releases) for window in self.windows),
            f"`broken` takes Releases(...), not {self.broken!r}.",
        )
        require(
            self.signatures and all(isinstance(s, Signature) for s in self.signatures),
            f"`fails` takes Raises, Mismatch, Signal, Hang or FailedClaim, not {self.fails!r}.",
        )
        require(
            isinstance(self.cuda, CudaRange | None),
            f"`cuda` takes CudaRange(...), not {self.cuda!r}.",
        )
        require(
            all(isinstance(one, Impact) for one in self.impacts),
            f"`impact` takes Impact(...), not {self.impact!r}.",
        )
        for claim in self.cost_claims:
            require(
                claim.of in (EAGER, *self.controls),
                f"a cost is compared with {EAGER!r} or with one of the controls "
                f"{tuple(self.controls)}, not with {claim.of!r}.",
            )
        require(
            not any(isinstance(one, CostsAtMost) for one in _all(self.preconditions)),
            "a cost is no precondition. Move it to `claims`.",
        )
        Version.parse(self.measured_from)

    @property
    def cost_claims(self) -> list[CostsAtMost]:
        """Returns the claims of cost, with those of the controls."""
        controls = (c.claims or () for c in self.controls.values() if isinstance(c, Control))
        claims = (claim for some in (self.claims, *controls) for claim in _all(some))
        return [claim for claim in claims if isinstance(claim, CostsAtMost)]

    @property
    def timed(self) -> bool:
        """Says whether it needs a clock, and so runs only when that is asked for."""
        return any(claim.measures.is_time for claim in self.cost_claims)

    def but(self, **changes: Any) -> "Regression":
        """Returns another form of the same report, as for a device on which its range differs."""
        return replace(self, **changes)

    def on(self, device: str) -> "Regression":
        """Gives the form with the range that it has on one device."""
        own = self.cuda.broken if self.cuda and device == "cuda" else None
        return self if own is None else replace(self, broken=own)

    @property
    def counts_under_emulation(self) -> bool:
        return bool(self.cuda and self.cuda.emulated_to)

    @property
    def numbers(self) -> tuple[int, ...]:
        return tuple(filter(None, (self.issue, *_all(self.also))))

    @property
    def sources(self) -> tuple[int, ...]:
        """Returns the reports whose cases led to it, if it was found by a search."""
        return _all(self.found_from)

    @property
    def duplicates(self) -> tuple[int, ...]:
        """Returns the reports that have cases of their own, and one cause with this."""
        return _all(self.same_bug_as)

    @property
    def impacts(self) -> tuple[Impact, ...]:
        """Returns the reasons why it matters. With any, the case is of high impact."""
        return _all(self.impact)

    @property
    def windows(self) -> tuple[Releases, ...]:
        """Returns the windows of broken builds.

        A guard, which has never been seen to fail, has none.
        """
        return _all(self.broken)

    @property
    def accepted(self) -> tuple[Raises, ...]:
        return _all(self.accepts)

    @property
    def workarounds(self) -> list[str]:
        controls = self.controls.values()
        return [c.workaround for c in controls if isinstance(c, Control) and c.workaround]

    def _eras(self) -> list[tuple[Version, tuple[Signature, ...]]]:
        by_release: Mapping[str, OneOrMore[Signature]]
        by_release = self.fails if isinstance(self.fails, Mapping) else {"0.0": self.fails}
        eras: list[tuple[Version, tuple[Signature, ...]]]
        eras = [(Version.parse(start), _all(fails)) for start, fails in by_release.items()]
        return sorted(eras, key=lambda era: era[0].order)

    @property
    def signatures(self) -> tuple[Signature, ...]:
        """Returns every way in which it fails, on any release."""
        return tuple(signature for _, signatures in self._eras() for signature in signatures)

    def signatures_on(self, build: Version) -> tuple[Signature, ...]:
        """Returns the ways in which it may fail on this build.

        A development build from a cycle in which the signature changed may show either.
        """
        (_, possible), *later = self._eras()
        for start, signatures in later:
            past = build.is_past(start)
            if past is not False:
                possible = signatures if past else possible + signatures
        return possible

    @property
    def silent(self) -> bool:
        """Says whether it gives a wrong result with no error, on some release."""
        return bool(self.windows) and any(isinstance(s, Mismatch) for s in self.signatures)

    @property
    def deadline(self) -> float | None:
        return max((s.seconds for s in self.signatures if isinstance(s, Hang)), default=None)

    def compares(self, aspect: str) -> bool:
        """Says whether a signature is about this aspect of a value.

        Strides and the sign of zero count only where they are at issue.
        """
        return any(isinstance(s, Mismatch) and s.aspect == aspect for s in self.signatures)

    def status(self, machine: Machine, device: str) -> Status:
        if not self.windows:
            return Status.GOOD
        if self.hardware and not self.hardware.is_like(machine, device):
            return Status.UNKNOWN
        oldest = Releases(since=self.measured_from, seen_on=self._nightlies_seen())
        if not oldest.contains(machine.version):
            return Status.UNKNOWN
        windows = self.on(device).windows
        status = status_in(windows, machine.version)
        if status is Status.GOOD and device == "cuda" and self.cuda:
            return status if self.cuda.backs_a_pass(windows, machine) else Status.UNKNOWN
        return status

    def _nightlies_seen(self) -> tuple[str, ...]:
        return tuple(nightly for window in self.windows for nightly in window.seen_on)


regression = Regression


@dataclass(frozen=True, kw_only=True)
class Case:
    """This is a `Regression` together with where it was found."""

    declared: Regression
    form: str  # its name in the module, such as "test_two_threads"
    module: Path
    repro: Path
    area: str
    title: str  # the first line of the repro's docstring
    link: str

    @property
    def name(self) -> str:
        return self.repro.stem

    @property
    def id(self) -> str:
        return f"{self.area}/{self.name}::{self.form}"

    def variants(self) -> Iterator["Variant"]:
        for device in _all(self.declared.devices):
            yield Variant(self, device, "eager")
            yield Variant(self, device, "compiled")
            for name, stated in self.declared.controls.items():
                control = stated if isinstance(stated, Control) else Control(stated)
                if device in _all(control.devices):
                    yield Variant(self, device, "control", name, control)


@dataclass(frozen=True)
class Variant:
    """This is one test: a case on a device, eager, compiled or as one of its controls."""

    case: Case
    device: str
    role: Role
    control_name: str = ""
    control: Control = Control()

    @property
    def name(self) -> str:
        return "-".join(filter(None, (self.device, self.role, self.control_name)))

    @property
    def id(self) -> str:
        return f"{self.case.id}[{self.name}]"

    @property
    def arguments(self) -> dict[str, object]:
        return {**self.case.declared.arguments, **self.control.arguments}

    @property
    def claims(self) -> tuple[Claim | CostsAtMost, ...]:
        own = self.control.claims
        return _all(self.case.declared.claims if own is None else own)

    def baseline_of(self, claim: CostsAtMost) -> Control | None:
        """Returns the control that a cost is compared with, with all its arguments."""
        if claim.of == EAGER:
            return None
        declared = self.case.declared
        stated = declared.controls[claim.of]
        control = stated if isinstance(stated, Control) else Control(stated)
        return Control({**declared.arguments, **control.arguments}, compile=control.compile)

    @property
    def preconditions(self) -> tuple[Claim, ...]:
        """Returns what must hold for a pass to count, which binds only the compiled variant.

        A control may well change the very ingredient that a precondition looks for.
        """
        return _all(self.case.declared.preconditions) if self.role == "compiled" else ()

    def why_skipped(self, machine: Machine) -> str | None:
        declared = self.case.declared
        for needs in (Needs(triton=self.device == "cuda"), declared.needs, self.control.needs):
            if lack := needs.unmet(machine, self.device):
                return lack
        eager = declared.eager_broken
        if eager and eager.releases.contains(machine.version) is not False:
            return f"eager mode is broken on {machine.torch}: {eager.why}"
        return None
