"""This module says what the judge runs. A case's variant and a script are both one of these."""

from dataclasses import dataclass, replace
from typing import Literal

from relapse.model.case import Case, Control, Role, Variant
from relapse.model.claims import Claim, CostsAtMost, Returns
from relapse.model.entries import OF_A_CASE, Entry, Repro
from relapse.model.errors import CannotTell
from relapse.model.failure import Failure
from relapse.model.machine import Machine
from relapse.model.retries import Flaky
from relapse.model.settings import Comparison, Settings
from relapse.model.signatures import Raises, Signature

Isolation = Literal["fork", "spawn"]
SCRIPT_VARIANT = "script-compiled"  # a script has one test, and chooses its own device


@dataclass(frozen=True, kw_only=True)
class Subject:
    """This is a case or a script, described well enough that a report needs no source."""

    id: str
    title: str
    issue: int | None = None
    link: str = ""
    area: str = ""
    layer: str = ""

    # Results store a case under the id AREA/NAME::FORM, and these three are its parts.
    @property
    def area_and_name(self) -> str:
        return self.id.partition("::")[0] if self.area else self.id

    @property
    def name(self) -> str:
        return self.area_and_name.rpartition("/")[2] if self.area else self.id

    @property
    def form(self) -> str:
        return self.id.partition("::")[2] if self.area else ""

    @property
    def former_id(self) -> str:
        """Returns the id that it had as a finding, before its report was filed."""
        return self.id.replace(f"_{self.issue}::", "::")

    @classmethod
    def of(cls, case: Case) -> "Subject":
        return cls(
            id=case.id,
            title=case.title,
            issue=case.declared.issue,
            link=case.link,
            area=case.area,
            layer=case.declared.layer,
        )


@dataclass(frozen=True, kw_only=True)
class Program:
    """This is what to run, how to compile it, and what is known of its bug.

    The defaults are those of a program about which nothing is known.
    """

    entry: Entry
    subject: Subject
    name: str  # what a command takes as its TARGET
    variant: Variant | None = None  # set if it comes from a case, which then gives its verdict
    role: Role = "compiled"
    settings: Settings = Settings()
    comparison: Comparison = Comparison()
    isolation: Isolation = "spawn"

    signatures: tuple[Signature, ...] | None = None  # the failures that are its bug; None for any
    eager_raises: tuple[Raises, ...] | None = None  # how eager may fail; None for in any way
    accepts: tuple[Raises, ...] = ()
    claims: tuple[Claim, ...] = ()
    cost_claims: tuple[tuple[CostsAtMost, Control | None], ...] = ()  # with what each compares with
    preconditions: tuple[Claim, ...] = ()
    graphless: bool = False
    deadline: float | None = None  # after this many seconds it counts as hanging
    flaky: Flaky | None = None
    rate_is_known: bool = False  # it fails every time, or as often as `flaky` says
    gpu_memory_gb: float = 0
    workaround: str = ""  # what a control's change is, as advice

    @classmethod
    def at(cls, entry: Entry, name: str) -> "Program":
        return cls(entry=entry, subject=Subject(id=name, title=name), name=name)

    @classmethod
    def of(cls, variant: Variant) -> "Program":
        case, control = variant.case, variant.control
        declared, shows_bug = case.declared, variant.role == "compiled"
        return cls(
            entry=Repro(
                path=str(case.repro),
                function=declared.function,
                keywords=variant.arguments,
                eager_keywords=declared.eager_arguments,
                surroundings=OF_A_CASE,
            ),
            subject=Subject.of(case),
            name=f"{case.name}::{case.form}",
            variant=variant,
            role=variant.role,
            settings=Settings(device=variant.device, compile=control.compile),
            comparison=Comparison(
                rtol=declared.rtol,
                atol=declared.atol,
                strides=declared.compares("stride"),
                signed_zeros=declared.compares("signed_zero"),
            ),
            isolation="fork",
            signatures=declared.signatures if shows_bug else (),
            eager_raises=(declared.eager_raises,) if declared.eager_raises else (),
            accepts=declared.accepted if shows_bug else (),
            claims=tuple(c for c in variant.claims if not isinstance(c, CostsAtMost)),
            cost_claims=tuple(
                (claim, variant.baseline_of(claim))
                for claim in variant.claims
                if isinstance(claim, CostsAtMost)
                if variant.role != "eager" and claim.of != variant.control_name
            ),
            preconditions=variant.preconditions,
            graphless=declared.graphless,
            deadline=declared.deadline if shows_bug else None,
            flaky=declared.flaky,
            rate_is_known=True,
            gpu_memory_gb=max(declared.needs.gpu_memory_gb, control.needs.gpu_memory_gb),
            workaround=control.workaround,
        )

    @property
    def case_name(self) -> str:
        return self.variant.case.name if self.variant else self.name

    @property
    def variant_name(self) -> str:
        return self.variant.name if self.variant else SCRIPT_VARIANT

    @property
    def id(self) -> str:
        return f"{self.subject.id}[{self.variant_name}]"

    @property
    def label(self) -> str:
        """Returns the name by which messages call it."""
        return f"{self.name}[{self.variant.name}]" if self.variant else self.name

    def why_skipped(self, machine: Machine) -> str | None:
        return self.variant.why_skipped(machine) if self.variant else None

    def unconditional(self, failure: Failure | None) -> "Program":
        """Drops the statements about generated code, which a change may rightly falsify.

        The claim that `failure` is about stays.
        """
        failed = failure.name if failure else None
        claims = (c for c in self.claims if isinstance(c, Returns) or c.says == failed)
        # A returned item stays out of the comparison with eager only while a statement names it.
        preconditions = (p for p in self.preconditions if isinstance(p, Returns))
        costs = tuple(pair for pair in self.cost_claims if pair[0].says == failed)
        return replace(
            self, claims=tuple(claims), cost_claims=costs, preconditions=tuple(preconditions)
        )

    def under(self, settings: Settings) -> "Program":
        return replace(self, settings=settings)


@dataclass(frozen=True)
class Target:
    """This is what a command is given: the programs of one report, or a single one."""

    name: str
    programs: tuple[Program, ...]
    word: str = ""  # this names it on a command line, from any folder

    @classmethod
    def of(cls, cases: list[Case], typed: str = "") -> "Target":
        programs = tuple(Program.of(variant) for case in cases for variant in case.variants())
        # No path names one form of a case.
        word = typed if "::" in typed else str(cases[0].module.absolute())
        return cls(cases[0].name, programs, word)

    @property
    def cases(self) -> list[Case]:
        return list({p.subject.id: p.variant.case for p in self.programs if p.variant}.values())

    def on(self, device: str | None) -> list[Program]:
        return [p for p in self.programs if not device or p.settings.device in ("", device)]

    def compiled_on(self, device: str | None) -> list[Program]:
        """Returns the programs that would show the bug."""
        if chosen := [program for program in self.on(device) if program.role == "compiled"]:
            return chosen
        raise CannotTell(f"{self.name} has no form for {device}")
