"""Reads a target as source text, and lists the programs that are one change away from it."""

import ast
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from relapse.model.entries import Repro, Script
from relapse.model.errors import CannotTell, RelapseError
from relapse.model.machine import Machine
from relapse.model.program import Program
from relapse.model.settings import Settings
from relapse.source import preparing, syntax, writer
from relapse.source.candidate import Candidate, Edit
from relapse.workflows.shared.targets import parse_script
from relapse.workflows.vary.variations import inputs, operators
from relapse.workflows.vary.variations.variation import Variation, swapping

Compiles = Sequence[Mapping[str, Any]]  # the options of each of a program's calls of torch.compile


@dataclass(frozen=True)
class Neighbour:
    """Holds a target with some changes.

    With no changes, it is the target itself. A repro's source also runs as a script.
    """

    program: Program  # whose file `source` takes the place of
    source: str
    changes: tuple[Variation, ...] = ()

    @classmethod
    def of(cls, program: Program) -> "Neighbour":
        entry = program.entry
        if not isinstance(entry, Repro | Script):
            raise RelapseError(
                f"{program.name} is not one file, so it cannot be varied. Make a script of it, "
                "as `relapse check --save-repro` does of a faulty graph."
            )
        tree = parse_script(Path(entry.path))
        if isinstance(entry, Repro) and entry.eager_keywords:
            raise CannotTell(f"{program.name} runs other code in eager, so it cannot be varied.")
        if isinstance(entry, Repro):
            source = _with_its_own_arguments(tree, entry, program.settings.device)
            return cls(replace(program, entry=replace(entry, keywords={})), source)
        source = preparing.normalised(tree, entry.arguments, entry.path)
        # A fork has imported torch already, and would not see what the script sets beforehand.
        sets_variables = not syntax.mentions(tree).isdisjoint(("environ", "environb", "putenv"))
        return cls(replace(program, isolation="spawn" if sets_variables else "fork"), source)

    @property
    def words(self) -> str:
        return "; ".join(change.words for change in self.changes)

    def changed(self, change: Variation, surveyed: Candidate) -> "Neighbour | None":
        """Returns the neighbour with one more change, or None if that comes to nothing."""
        source, program, new = change.applied_to(surveyed), self.program, change.settings
        if source is None or (source == self.source and new == Settings()):
            return None
        own = program.settings
        settings = replace(
            own.compiling(**new.compile),
            device=new.device or own.device,
            wrapper=new.wrapper or own.wrapper,
            route=new.route or own.route,
        )
        if source != self.source:  # a case's tolerance was chosen for its own values
            program = replace(program, comparison=replace(program.comparison, rtol=None, atol=None))
        return Neighbour(program.under(settings), source, (*self.changes, change))


def _with_its_own_arguments(tree: ast.Module, repro: Repro, device: str) -> str:
    """Makes a repro's arguments the defaults of its function, which `__main__` then calls."""
    functions = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
    run, values = functions[repro.function], {"device": device, **repro.keywords}
    given = run.args
    defaults = syntax.defaults_of(given)
    new = {
        default: syntax.expression(syntax.spelled(values[parameter.arg]))
        for parameter, default in defaults.items()
        if parameter.arg in values
    }
    given.defaults = [new.get(default, default) for default in given.defaults]
    given.kw_defaults = [default and new.get(default, default) for default in given.kw_defaults]
    for parameter, default in syntax.defaults_of(given).items():
        _call_by_name(run, parameter.arg, default)
    tree.body = [statement for statement in tree.body if not syntax.is_main(statement)]
    tool = writer.TOOLS.get(given.args[0].arg, "torch.compile")
    tree.body += syntax.statements(writer.under_main([f"{repro.function}({tool})"]))
    other_forms = [f for f in functions.values() if not f.decorator_list]
    tree.body = [s for s in tree.body if s not in other_forms or s.name in syntax.reads(tree)]
    return preparing.normalised(tree)


def _call_by_name(run: ast.FunctionDef, parameter: str, default: ast.expr) -> None:
    """Turns `op(x)` into `torch.any(x)` where `op=torch.any`, so that it reads as an operator."""
    if isinstance(default, ast.Attribute) and not _is_rebound(run, parameter):
        for node in (node for statement in run.body for node in ast.walk(statement)):
            if isinstance(node, ast.Call) and ast.unparse(node.func) == parameter:
                node.func = default


def _is_rebound(run: ast.FunctionDef, parameter: str) -> bool:
    inner = [node for statement in run.body for node in ast.walk(statement)]
    functions = (node for node in inner if isinstance(node, syntax.Function | ast.Lambda))
    return parameter in syntax.binds(inner).union(*map(syntax.parameters, functions))


def numbers_passed_in(program: Candidate, function: str) -> dict[ast.Name, ast.expr]:
    """Returns where a repro's inner functions read a parameter that holds numbers, with its value.

    Under `dynamic=True` Dynamo makes such a number a symbol, which it never does to a literal.
    """
    run = next(f for f in program.every(ast.FunctionDef) if f.name == function)
    numbers = {
        parameter.arg: default
        for parameter, default in syntax.defaults_of(run.args).items()
        if syntax.holds_numbers(default) and not _is_rebound(run, parameter.arg)
    }
    return {
        read: numbers[read.id]
        for inner in (*program.every(ast.FunctionDef, run), *program.every(ast.Lambda, run))
        for read in program.every(ast.Name, inner)
        if inner is not run and read.id in numbers
    }


def _with_literals_too(
    change: Variation, origin: Neighbour, surveyed: Candidate
) -> list[Variation]:
    """Splits `dynamic=True` in two for a repro whose numbers it would make dynamic as well.

    They are parameters only for the sake of the controls, so the plain change writes them in.
    """
    entry = origin.program.entry
    if not (isinstance(entry, Repro) and change.settings.compile.get("dynamic")):
        return [change]
    if not (reads := numbers_passed_in(surveyed, entry.function)):
        return [change]
    names = " and ".join(dict.fromkeys(f"`{read.id}`" for read in reads))
    return [
        replace(change, edits=[Edit(reads)]),
        replace(change, words=f"{change.words}, with the numbers in {names} dynamic too"),
    ]


def changes_of(
    origin: Neighbour, surveyed: Candidate, compiles: Compiles, machine: Machine
) -> Iterator[Variation]:
    """Yields every change to a program.

    Each kind takes its turn. Those that cost a long build come after the first few turns.
    """
    on_gpu = origin.program.settings.device == "cuda" or surveyed.uses_gpu
    options = option_changes(compiles)
    quick = [c for c in options if c.kind in ("dynamic", "backend")]
    quick = [one for change in quick for one in _with_literals_too(change, origin, surveyed)]
    slow = [c for c in options if c.kind in ("mode", "cpp_wrapper")]
    if on_gpu and slow:
        quick.append(_compiling("mode", "reduce-overhead"))
    if compiles:
        quick.append(
            Variation("export", "torch.export in place of torch.compile", settings=_EXPORT)
        )
    kinds = (
        *(inputs.dtypes, inputs.sizes, inputs.layouts, inputs.values, inputs.gradients),
        *(operators.siblings, operators.in_place, operators.constants),
    )
    devices = _other_device(origin, surveyed, on_gpu) if machine.gpu else ()
    changes = list(syntax.interleaved([quick, *(kind(surveyed) for kind in kinds), devices]))
    yield from (*changes[:24], *slow, *changes[24:])


_EXPORT = Settings(route="export")


def option_changes(compiles: Compiles) -> list[Variation]:
    """Returns each way to compile that the program does not use already. None needs an edit."""

    def used(option: str, default: object = None) -> list[object]:
        return [options.get(option, default) for options in compiles]

    if not compiles:
        return []
    changes = [_compiling("dynamic", v) for v in (True, False) if {*used("dynamic")} != {v}]
    changes.append(_compiling("fullgraph", not any(used("fullgraph"))))
    backends = {*used("backend", "inductor")}
    if backends == {"inductor"}:
        plain = not any(used("options")) and {*used("mode")} <= {None, "default"}
        changes.append(_compiling("mode", "max-autotune" if plain else "default"))
        changes.append(Variation("cpp_wrapper", "cpp_wrapper", settings=Settings(wrapper="cpp")))
    elif backends <= {*preparing.BACKENDS}:
        changes.append(_compiling("backend", "inductor"))
    return changes


def _compiling(option: str, value: object) -> Variation:
    words = f"{option}={value!r}".replace("'", '"')
    return Variation(option, words, settings=Settings(compile={option: value}))


def _other_device(origin: Neighbour, surveyed: Candidate, on_gpu: bool) -> Iterator[Variation]:
    old, new = ("cuda", "cpu") if on_gpu else ("cpu", "cuda")
    named = [c for c in surveyed.every(ast.Constant) if c.value == old and surveyed.is_used(c)]
    edits = [swapping(constant, repr(new)) for constant in named]
    if not named:
        edits = [one.as_in(f"{{}}.to({new!r})") for one in inputs.inputs_of(surveyed)]
    settings = Settings(device=new if origin.program.settings.device else "")
    yield Variation("device", f"{new} in place of {old}", edits, settings=settings)
