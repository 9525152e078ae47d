"""Draws programs from a case, from the fragments of several or from an operator, and tries them."""

import ast
import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from relapse.judge.bench import Bench
from relapse.judge.bug import Bug
from relapse.judge.options import Options
from relapse.judge.pool import Pool
from relapse.model.case import LADDER
from relapse.model.entries import OF_A_CASE, Repro, Script
from relapse.model.failure import Failure
from relapse.model.outcome import Outcome, State
from relapse.model.parsing import parse
from relapse.model.program import Program
from relapse.source import preparing, syntax, writer
from relapse.source.candidate import Candidate, Edit, source_of
from relapse.workflows.hunt.causes import Cause
from relapse.workflows.hunt.endings import HuntEnding
from relapse.workflows.hunt.mixing import Mixer, narrowed
from relapse.workflows.hunt.mixtures import Mixture
from relapse.workflows.hunt.record import Lead, Progress
from relapse.workflows.minimize.surveying import survey
from relapse.workflows.vary.neighbours import Neighbour, changes_of
from relapse.workflows.vary.scripts import script_of, written_out
from relapse.workflows.vary.trials import Origin

# These kinds of change cost a long build, or seldom make a new program. Any other has weight 1.
_RARITY = {"cpp_wrapper": 0.1, "export": 0.2, "mode": 0.2, "device": 0.0}
# This stands for any script. Its text is given to the bench each time that it is run.
A_SCRIPT = replace(
    Program.at(Script(path="repro.py", surroundings=OF_A_CASE), "repro.py"), isolation="fork"
)


@dataclass(frozen=True)
class Drawn:
    """Says how one program ended, and which choices led to it."""

    ended: HuntEnding
    choices: tuple[str, ...]
    lead: Lead | None = None


@dataclass(frozen=True)
class Drawer:
    """Draws programs and tries them.

    `seeds` are the cases that pass on this build. `progress` says how likely each choice is.

    If it is `silent`, only a wrong result becomes a lead, and an error counts as not compared.
    """

    seeds: Sequence[Program]
    mixer: Mixer
    pool: Pool
    options: Options
    progress: Progress
    silent: bool

    def draw(self, seed: str) -> tuple[list[str], list[Drawn]]:
        """Tries one variation, or a batch of mixtures.

        It returns the way that it chose with any operators that it swept, and then how each program
        ended.
        """
        chance, weight = random.Random(seed), self.progress.weight
        ways = ["recombining", "sweeping"]
        if self.seeds:
            ways += ["varying", "varying"]  # it counts double
        (way,) = chance.choices(ways, list(map(weight, ways)))
        swept = self.mixer.least_tried(chance, self.progress.tries) if way == "sweeping" else []
        bench = Bench(self.pool, self.options)  # a long hunt remembers no more than one draw
        if way == "varying":
            return [way], [self._a_variation(chance, bench)]
        if way == "sweeping":
            batch = self.mixer.sweeps(swept, chance, bench)
        else:
            batch = self.mixer.batch(chance, weight, bench)
        batch = narrowed(batch, bench)
        if self.silent:  # which spares the judge those that only raised
            batch = [
                (one, HuntEnding.NOT_COMPARED if e is HuntEnding.RAISED else e) for one, e in batch
            ]
        return [way, *swept], [self._a_mixture(*one, bench) for one in batch]

    def _a_variation(self, chance: random.Random, bench: Bench) -> Drawn:
        names = [program.case_name for program in self.seeds]
        (at,) = chance.choices(range(len(names)), list(map(self.progress.weight, names)))
        origin = _origin(Neighbour.of(self.seeds[at]), bench)
        neighbour = self._changed_at_random(origin, chance.choice((1, 2, 2, 3)), chance, bench)
        choices = (names[at], *(change.kind for change in neighbour.changes))
        words = f"a variation of {names[at]}, with {neighbour.words}"
        outcome = origin.judge(neighbour, bench)
        drawn = self._ended(neighbour, outcome, choices, words, (names[at],), bench)
        if not drawn.lead:
            return drawn
        if bench.judge(origin.itself.program, origin.itself.source).failure:
            return Drawn(HuntEnding.KNOWN, choices)  # the case itself has come back
        # It may show only as a repro, which returns more than the script that is minimized.
        checked, stands_alone = script_of(neighbour, outcome, bench)
        return replace(drawn, lead=replace(drawn.lead, checked=checked if stands_alone else ""))

    def _a_mixture(self, mixture: Mixture, ending: HuntEnding, bench: Bench) -> Drawn:
        choices = tuple(line.fragment.text for line in mixture.lines)
        if not ending.is_suspect:
            return Drawn(ending, choices)
        cases = self.mixer.cases_of(mixture)
        sources = f"{', '.join(cases)} and torch's own list" if cases else "torch's own list"
        origin = _origin(Neighbour(A_SCRIPT, preparing.normalised(parse(mixture.script))), bench)
        words = f"a mixture of operators from {sources}"
        outcome = origin.judge(origin.itself, bench)
        return self._ended(origin.itself, outcome, choices, words, cases, bench)

    def _ended(
        self,
        neighbour: Neighbour,
        outcome: Outcome,
        choices: tuple[str, ...],
        words: str,
        cases: tuple[str, ...],
        bench: Bench,
    ) -> Drawn:
        failure = outcome.failure
        if not failure or outcome.state not in (State.BUG, State.FAILS):
            endings = {State.PASSES: HuntEnding.AGREED, State.EAGER_FAILS: HuntEnding.NOT_VALID}
            return Drawn(endings.get(outcome.state, HuntEnding.NOT_COMPARED), choices)
        if self.silent and failure.kind != "mismatch":
            return Drawn(HuntEnding.NOT_COMPARED, choices)
        plain, layer = _as_a_script(neighbour), _layer_of(neighbour, failure, bench)
        cause = Cause.of(failure, layer, survey(bench, neighbour.program, plain))
        lead = Lead(
            cause=cause, failure=failure, plain=plain, origin=words, cases=cases, arms=choices
        )
        return Drawn(HuntEnding.FAILED, choices, lead)

    def _changed_at_random(
        self, origin: Origin, steps: int, chance: random.Random, bench: Bench
    ) -> Neighbour:
        """Makes up to `steps` random changes, and keeps those that leave it running."""
        neighbour, surveyed = origin.itself, origin.surveyed
        for _ in range(steps):
            by_kind = defaultdict(list)
            for change in changes_of(neighbour, surveyed, origin.compiles, self.pool.machine):
                by_kind[change.kind].append(change)
            if not by_kind:
                break
            weights = [self.progress.weight(kind) * _RARITY.get(kind, 1) for kind in by_kind]
            (changes,) = chance.choices(list(by_kind.values()), weights)
            if changed := neighbour.changed(chance.choice(changes), surveyed):
                if changed.source == neighbour.source:
                    neighbour = changed
                elif (seen := survey(bench, changed.program, changed.source)).ran_to_its_end:
                    neighbour, surveyed = changed, seen
        return neighbour


def _origin(itself: Neighbour, bench: Bench) -> Origin:
    """Surveys a program as the origin of its variations.

    Upstream may have accepted a case's undefined behaviour. None is excused here.
    """
    compiles = bench.eager(itself.program, itself.source).compile_options
    return Origin(itself, survey(bench, itself.program, itself.source), compiles)


def _layer_of(neighbour: Neighbour, failure: Failure, bench: Bench) -> str:
    """Finds the lowest layer with the failure.

    An exception is grouped by where it is raised, and needs none.
    """
    program = replace(neighbour.program.unconditional(None), signatures=None)
    if failure.kind == "exception" or program.settings.route:
        return "export" if program.settings.route else ""
    for backend, layer in list(LADDER.items())[:-1]:
        lower = program.under(program.settings.compiling(backend=backend))
        if Bug(failure).is_like(bench.judge(lower, neighbour.source).failure):
            return layer
    return "inductor"


def _as_a_script(neighbour: Neighbour) -> str:
    """Returns a script in which a repro's function is the top level, and calls torch by name."""
    source, entry = written_out(neighbour), neighbour.program.entry
    if not isinstance(entry, Repro):
        return source
    program = Candidate(source)
    run = next(f for f in program.every(ast.FunctionDef) if f.name == entry.function)
    given, last = run.args, run.body[-1]
    body = [syntax.assign(one.arg, default) for one, default in syntax.defaults_of(given).items()]
    body += [*run.body[:-1], ast.Expr(last.value) if getattr(last, "value", None) else last]  # type: ignore[attr-defined]
    tool = writer.TOOLS[given.args[0].arg]
    uses = [name for name in program.every(ast.Name, run) if name.id == given.args[0].arg]
    edits = [
        Edit({run: [], program.tree.body[-1]: body}),
        Edit({name: syntax.expression(tool) for name in uses}),
        Edit({one: ast.Global(one.names) for one in program.every(ast.Nonlocal, run)}),
    ]
    return source_of(program.edited(edits)) or source
