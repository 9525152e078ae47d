"""Says how a program that was judged has ended, and makes a lead of one that failed."""

import ast
from dataclasses import dataclass, replace

from relapse.judge.bench import Bench
from relapse.judge.bug import Bug
from relapse.model.case import LADDER
from relapse.model.entries import OF_A_CASE, Repro, Script
from relapse.model.failure import Failure
from relapse.model.outcome import Outcome, State
from relapse.model.program import Program
from relapse.model.rejections import is_refusal
from relapse.source import syntax, writer
from relapse.source.candidate import Candidate, Edit, source_of
from relapse.workflows.hunt.causes import Cause
from relapse.workflows.hunt.endings import HuntEnding
from relapse.workflows.hunt.record import Lead
from relapse.workflows.minimize.surveying import survey
from relapse.workflows.vary.neighbours import Neighbour
from relapse.workflows.vary.scripts import written_out
from relapse.workflows.vary.trials import Origin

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


def judged(script: str, bench: Bench) -> Outcome:
    """Judges a script whose result is known to be defined. A plain refusal proves no bug."""
    outcome = bench.judge(A_SCRIPT, script)
    failure = outcome.failure
    is_excused = failure and (failure.kind == "timeout" or is_refusal(failure))
    if outcome.state is State.FAILS or (outcome.state is State.BUG and is_excused):
        return replace(outcome, state=State.VOID)
    return outcome


def ending_of(outcome: Outcome, *, silent: bool) -> HuntEnding:
    """Says how a program ended. A `silent` hunt counts any error as not compared."""
    failure = outcome.failure
    if not failure or outcome.state not in (State.BUG, State.FAILS):
        endings = {State.PASSES: HuntEnding.AGREED, State.EAGER_FAILS: HuntEnding.NOT_VALID}
        return endings.get(outcome.state, HuntEnding.NOT_COMPARED)
    return HuntEnding.NOT_COMPARED if silent and failure.kind != "mismatch" else HuntEnding.FAILED


def lead_of(
    neighbour: Neighbour, failure: Failure, words: str, cases: tuple[str, ...], bench: Bench
) -> Lead:
    """Makes a lead whose cause is read from the program's operators."""
    plain, layer = _as_a_script(neighbour), layer_of(neighbour, failure, bench)
    cause = Cause.of(failure, layer, survey(bench, neighbour.program, plain))
    return Lead(cause=cause, failure=failure, plain=plain, origin=words, cases=cases)


def origin_of(itself: Neighbour, bench: Bench) -> Origin:
    """Surveys a program as the origin of its variations.

    Upstream may have accepted a case's undefined behaviour. None is excused here.
    """
    compiles = bench.eager(itself.program, itself.source).compile_options
    return Origin(itself, survey(bench, itself.program, itself.source), compiles)


def layer_of(neighbour: Neighbour, failure: Failure, bench: Bench) -> str:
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
