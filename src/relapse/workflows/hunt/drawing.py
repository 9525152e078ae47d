"""Draw one program, from a case or from the fragments of several, and try it."""

import ast
import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from relapse.execution.composing import Compose, Fragment
from relapse.judge.options import Options
from relapse.judge.pool import Pool
from relapse.model.case import LADDER, Case
from relapse.model.entries import Repro, Script
from relapse.model.failure import Failure
from relapse.model.outcome import State
from relapse.model.parsing import parse
from relapse.model.program import Program
from relapse.rewriting import syntax
from relapse.rewriting.candidate import Candidate, Edit, source_of
from relapse.rewriting.fragments import fragments_of
from relapse.rewriting.passes import preparing
from relapse.workflows.bench import Bench
from relapse.workflows.hunt.causes import Cause
from relapse.workflows.hunt.record import Lead
from relapse.workflows.vary.neighbours import Neighbour, changes_of
from relapse.workflows.vary.scripts import script_of, written_out
from relapse.workflows.vary.trials import Origin

# Against 1 for any other kind of change. These cost a long build, or seldom make a new program.
_RARITY = {"cpp_wrapper": 0.1, "export": 0.2, "mode": 0.2, "device": 0.0}
# Whose text is given each time that it is run.
A_SCRIPT = replace(Program.at(Script(path="repro.py"), "repro.py"), isolation="fork")


@dataclass(frozen=True)
class Drawn:
    ended: str  # "agreed", "not valid", "not compared", "known" or "failed"
    arms: tuple[str, ...]
    lead: Lead | None = None


@dataclass(frozen=True)
class Drawer:
    """`seeds` are the cases that pass on this build. `weight` says how promising an arm is."""

    seeds: Sequence[Program]
    fragments: dict[Fragment, str]  # each with a case that has it
    pool: Pool
    options: Options
    device: str
    weight: Callable[[str], float]

    def draw(self, seed: str) -> Drawn:
        chance = random.Random(seed)
        ways = ["recombining", *["varying"] * bool(self.seeds)]
        (way,) = chance.choices(ways, list(map(self.weight, ways)))
        with Bench.of(self.pool, "fork", self.options) as bench:
            start = (self._a_case if way == "varying" else self._a_mixture)(chance, bench)
            if start is None:
                return Drawn("not valid", (way,))
            itself, cases, arms = start
            # Upstream may have accepted a case's undefined behaviour. None is excused here.
            compiles = bench.runs(itself.program, itself.source).eager.compile_options
            origin = Origin(itself, bench.survey(itself.program, itself.source), compiles)
            steps = chance.choice((1, 2, 2, 3) if way == "varying" else (0, 1, 1, 2))
            neighbour = self._wandered(origin, steps, chance, bench)
            arms = (way, *arms, *(change.kind for change in neighbour.changes))
            outcome = origin.judge(neighbour, bench)
            failure = outcome.failure
            if not failure or outcome.state not in (State.BUG, State.FAILS):
                endings = {State.PASSES: "agreed", State.EAGER_FAILS: "not valid"}
                return Drawn(endings.get(outcome.state, "not compared"), arms)
            checked, stands_alone = script_of(neighbour, failure, bench)
            if way == "varying" and bench.judge(itself.program, itself.source).failure:
                return Drawn("known", arms)  # the case itself has come back
            plain = _as_a_script(neighbour)
            layer = _layer_of(neighbour, failure, bench)
            cause = Cause.of(failure, layer, bench.survey(neighbour.program, plain))
        made = "a variation of" if way == "varying" else "a mixture of operators from"
        words = f"{made} {', '.join(cases)}" + f", with {neighbour.words}" * bool(neighbour.changes)
        lead = Lead(
            cause=cause,
            failure=failure,
            plain=plain,
            checked=checked if stands_alone else "",
            origin=words,
            cases=cases,
            arms=arms,
        )
        return Drawn("failed", arms, lead)

    def _a_case(self, chance: random.Random, bench: Bench) -> "_Start":
        names = [program.name.partition("::")[0] for program in self.seeds]
        (at,) = chance.choices(range(len(names)), list(map(self.weight, names)))
        return Neighbour.of(self.seeds[at]), (names[at],), (names[at],)

    def _a_mixture(self, chance: random.Random, bench: Bench) -> "_Start":
        # The suite has hundreds of slices, which must not crowd out its one `unfold`.
        kinds = {one: re.sub(r"[^a-z\[]", "", one.text) for one in self.fragments}
        alike = Counter(kinds.values())
        weights = {one: self.weight(one.text) / alike[kind] ** 0.5 for one, kind in kinds.items()}
        composed = bench.perform(Compose(weights, chance.getrandbits(32), self.device))
        if composed is None:
            return None
        cases = tuple(dict.fromkeys(self.fragments[one] for one in composed.used))
        source = preparing.normalised(parse(composed.script))
        return Neighbour(A_SCRIPT, source), cases, tuple(one.text for one in composed.used)

    def _wandered(
        self, origin: Origin, steps: int, chance: random.Random, bench: Bench
    ) -> Neighbour:
        neighbour, surveyed = origin.itself, origin.surveyed
        for _ in range(steps):
            by_kind = defaultdict(list)
            for change in changes_of(neighbour, surveyed, origin.compiles, self.pool.machine):
                by_kind[change.kind].append(change)
            if not by_kind:
                break
            weights = [self.weight(kind) * _RARITY.get(kind, 1) for kind in by_kind]
            (changes,) = chance.choices(list(by_kind.values()), weights)
            if changed := neighbour.changed(chance.choice(changes), surveyed):
                if changed.source == neighbour.source:
                    neighbour = changed
                elif (seen := bench.survey(changed.program, changed.source)).ran_to_its_end:
                    neighbour, surveyed = changed, seen
        return neighbour


_Start = tuple[Neighbour, tuple[str, ...], tuple[str, ...]] | None  # with its cases, and its arms


def fragments_in(cases: Sequence[Case]) -> dict[Fragment, str]:
    found: dict[Fragment, str] = {}
    for repro, name in sorted({case.repro: case.name for case in cases}.items()):
        source = preparing.normalised(parse(repro.read_bytes()))
        found = dict.fromkeys(sorted(fragments_of(source)), name) | found
    return found


def _layer_of(neighbour: Neighbour, failure: Failure, bench: Bench) -> str:
    """An exception is grouped by where it is raised, and needs none."""
    program = replace(neighbour.program.unconditional(None), signatures=None)
    if failure.kind == "exception" or program.settings.route:
        return "export" if program.settings.route else ""
    for backend, layer in list(LADDER.items())[:-1]:
        lower = program.under(program.settings.compiling(backend=backend))
        if failure.is_same_bug(bench.judge(lower, neighbour.source).failure):
            return layer
    return "inductor"


def _as_a_script(neighbour: Neighbour) -> str:
    """A repro's function becomes the top level, and calls `torch.compile` by name."""
    source, entry = written_out(neighbour), neighbour.program.entry
    if not isinstance(entry, Repro):
        return source
    program = Candidate(source)
    run = next(f for f in program.every(ast.FunctionDef) if f.name == entry.function)
    given, last = run.args, run.body[-1]
    defaults = [
        *zip(given.args[::-1], given.defaults[::-1], strict=False),
        *zip(given.kwonlyargs, given.kw_defaults, strict=True),
    ]
    body = [syntax.assign(one.arg, default) for one, default in defaults if default]
    body += [*run.body[:-1], ast.Expr(last.value) if getattr(last, "value", None) else last]  # type: ignore[attr-defined]
    tool = {"compile": "torch.compile", "export": "torch.export.export"}[given.args[0].arg]
    uses = [name for name in program.every(ast.Name, run) if name.id == given.args[0].arg]
    edits = [
        Edit({run: [], program.tree.body[-1]: body}),
        Edit({name: syntax.expression(tool) for name in uses}),
        Edit({one: ast.Global(one.names) for one in program.every(ast.Nonlocal, run)}),
    ]
    return source_of(program.edited(edits)) or source
