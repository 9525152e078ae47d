"""Draws a function that is called several times, with its state changed in between."""

import random
import re
import textwrap
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from relapse.judge.bench import Bench
from relapse.model.case import LADDER
from relapse.model.failure import Failure
from relapse.source import writer
from relapse.workflows.hunt import state
from relapse.workflows.hunt.causes import Cause
from relapse.workflows.hunt.endings import HuntEnding
from relapse.workflows.hunt.leads import Drawn, ending_of, judged
from relapse.workflows.hunt.record import Lead

_BATCH = 12  # sequences
_NAMES = "abc"  # of a sequence's pieces of state, each of which changes before a call of its own
_THROUGH_INDUCTOR = 0.15  # the others stop before it, which is quicker
_PLAIN_HOLDER, _PLAIN_KIND = "global", "int"  # what is left where the bug needs no other


@dataclass(frozen=True, kw_only=True)
class Piece:
    """Describes one piece of state, how the function uses it, and how it changes."""

    name: str
    holder: str
    kind: str
    first: str  # its value at the start
    use: str
    changes: tuple[str, ...]  # for each later call, a new value, a mutation of `READ`, or ""
    own_change: str = ""  # one that the function itself makes, between two uses
    construct: str = ""

    @property
    def traits(self) -> tuple[str, ...]:
        found = [self.kind, self.construct]
        found += [self.holder] if self.holder != _PLAIN_HOLDER else []
        found += ["a write inside the function"] if self.own_change else []
        mutations = (change for change in (*self.changes, self.own_change) if "READ" in change)
        found += [change.replace("READ", self.kind).partition("(")[0] for change in mutations]
        return tuple(filter(None, found))

    @property
    def setup(self) -> str:
        return self._filled(state.HOLDERS[self.holder].setup, self.first)

    @property
    def statements(self) -> str:
        use = self._filled(f"x = {self.use}")
        own = [self.changed(self.own_change), use] if self.own_change else []
        rebinds = any(text.startswith(f"{self.name} =") for text in own)
        declared = [f"global {self.name}"] if rebinds else []
        return _around(state.CONSTRUCTS[self.construct], "BODY", "\n".join([*declared, use, *own]))

    def changed(self, change: str) -> str:
        """Returns the statement that makes a change."""
        holder = state.HOLDERS[self.holder]
        if "READ" in change:
            return self._filled(change)
        return self._filled(holder.write or "READ = VALUE", change)

    def simpler(self) -> Iterator["Piece"]:
        yield replace(self, own_change="")
        yield replace(self, changes=tuple("" for _ in self.changes))
        yield replace(self, construct="")
        yield replace(self, holder=_PLAIN_HOLDER)
        for at in range(len(self.changes)):
            yield replace(self, changes=(*self.changes[:at], "", *self.changes[at + 1 :]))
        yield replace(self, kind=_PLAIN_KIND, first="2", use="x * READ", **_as_numbers(self))

    def _filled(self, template: str, value: str = "") -> str:
        text = template.replace("READ", state.HOLDERS[self.holder].read)
        return text.replace("VALUE", value).replace("NAME", self.name)


@dataclass(frozen=True, kw_only=True)
class CallSequence:
    """Describes a function, and the calls of it."""

    pieces: tuple[Piece, ...]
    calls: tuple[str, ...]  # how each call after the first differs, by its key in `state.CALLS`
    backend: str
    device: str

    @property
    def traits(self) -> tuple[str, ...]:
        found = {*self.calls, *(trait for piece in self.pieces for trait in piece.traits)}
        return tuple(sorted(found - {""}))

    @property
    def script(self) -> str:
        options = {} if self.backend == "inductor" else {"backend": self.backend}
        moved = "" if self.device == "cpu" else f".to({self.device!r})"
        body = [
            f"compiled = {writer.compiled('f', options)}",
            f"x = torch.linspace(-1, 2, 12).view(3, 4){moved}",
            "compiled(x)",
        ]
        for at, call in enumerate(self.calls):
            body += [one.changed(one.changes[at]) for one in self.pieces if one.changes[at]]
            body.append(_around(state.CALLS[call], "CALL", "compiled(x)"))
        function = writer.function(
            "f", ["x"], [*(one.statements for one in self.pieces), "return x"]
        )
        definitions = [*(piece.setup for piece in self.pieces), function]
        text = "\n".join((*definitions, *body))
        modules = [name for name in state.MODULES.split() if f"{name}." in text]
        imports = [f"import {name}" for name in (*modules, "torch")]
        return writer.script(imports=imports, definitions=definitions, body=body)

    def simpler(self) -> Iterator["CallSequence"]:
        """Yields sequences that have less, with the greatest steps first."""
        if len(self.pieces) > 1:
            yield from (replace(self, pieces=(piece,)) for piece in self.pieces)
        yield from (replace(self, backend=lower) for lower in _backends_below(self.backend))
        yield replace(self, calls=tuple("" for _ in self.calls))
        for at, piece in enumerate(self.pieces):
            for simpler in piece.simpler():
                yield replace(self, pieces=(*self.pieces[:at], simpler, *self.pieces[at + 1 :]))
        for at in range(len(self.calls)):
            yield replace(self, calls=(*self.calls[:at], "", *self.calls[at + 1 :]))


def draw(chance: random.Random, weight: Callable[[str], float], device: str) -> CallSequence:
    def one_of(choices: Mapping[str, object], plain: float = 0) -> str:
        names = [name for name in choices if name]
        return "" if chance.random() < plain else chance.choices(names, [*map(weight, names)])[0]

    def piece(name: str) -> Piece:
        kind = state.KINDS[kind_name := one_of(state.KINDS)]
        first, *others = chance.sample(kind.values, len(kind.values))

        def change() -> str:
            mutates = kind.mutations and chance.random() < 0.6
            return chance.choice(kind.mutations if mutates else others)

        return Piece(
            name=name,
            holder=one_of(state.HOLDERS),
            kind=kind_name,
            first=first,
            use=chance.choice(kind.uses),
            # Were two to change at once, the recompile for one would hide a stale other.
            changes=tuple(change() if turn == name else "" for turn in _NAMES),
            own_change=change() if chance.random() < 0.4 else "",
            construct=one_of(state.CONSTRUCTS, plain=0.5),
        )

    return CallSequence(
        pieces=tuple(map(piece, _NAMES)),
        calls=tuple(one_of(state.CALLS, plain=0.8) for _ in _NAMES),
        backend="inductor" if chance.random() < _THROUGH_INDUCTOR else "aot_eager",
        device=device,
    )


def try_sequences(
    chance: random.Random,
    weight: Callable[[str], float],
    device: str,
    bench: Bench,
    *,
    silent: bool,
) -> list[Drawn]:
    return [try_one(draw(chance, weight, device), bench, silent=silent) for _ in range(_BATCH)]


def try_one(sequence: CallSequence, bench: Bench, *, silent: bool) -> Drawn:
    """Tries a sequence. One that fails is cut down, and what is left of it names its cause."""
    outcome = judged(sequence.script, bench)
    ending = ending_of(outcome, silent=silent)
    if ending is not HuntEnding.FAILED or not outcome.failure:
        return Drawn(ending, sequence.traits)
    sequence, failure = _simplest(sequence, outcome.failure, bench)
    cause = Cause.under(failure, LADDER[sequence.backend], sequence.traits)
    words = f"a sequence of calls, with {', '.join(sequence.traits)}"
    lead = Lead(cause=cause, failure=failure, plain=sequence.script, origin=words, cases=())
    choices = tuple(trait for trait in sequence.traits if trait != _PLAIN_KIND)
    return Drawn(ending, choices, lead)


def _simplest(
    sequence: CallSequence, failure: Failure, bench: Bench
) -> tuple[CallSequence, Failure]:
    for simpler in sequence.simpler():
        if simpler != sequence:
            outcome = judged(simpler.script, bench)
            fails = ending_of(outcome, silent=False) is HuntEnding.FAILED
            found = outcome.failure
            if fails and found and (found.kind, found.name) == (failure.kind, failure.name):
                return _simplest(simpler, found, bench)
    return sequence, failure


def _backends_below(backend: str) -> list[str]:
    return list(LADDER)[: list(LADDER).index(backend)]


def _as_numbers(piece: Piece) -> dict[str, Any]:
    """Returns a piece's changes with a number for each, which shows whether its kind matters."""
    changes = tuple(str(3 + at) if change else "" for at, change in enumerate(piece.changes))
    return {"changes": changes, "own_change": "7" if piece.own_change else ""}


def _around(template: str, hole: str, statements: str) -> str:
    """Puts statements in a template's hole, as deeply indented as that is."""
    return re.sub(rf"(?m)^( *){hole}$", lambda at: textwrap.indent(statements, at[1]), template)
