"""Writes a failing neighbour as a script that needs nothing but torch."""

import ast
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from relapse.judge.bench import Bench
from relapse.model.entries import Repro, Script
from relapse.model.failure import Failure
from relapse.model.outcome import Outcome
from relapse.model.parsing import parse
from relapse.model.settings import Settings
from relapse.model.trace import RESULT, Call, Trace
from relapse.process.environment import compiler_settings
from relapse.source import standalone, syntax, writer
from relapse.source.candidate import Candidate, Edit, source_of
from relapse.source.layout import formatted
from relapse.workflows.minimize.surveying import survey
from relapse.workflows.vary.neighbours import Neighbour

_FORMS_TRIED = 16  # in eager
_FORMS_RUN = 4  # of those, with the compiler


def script_of(neighbour: Neighbour, outcome: Outcome, bench: Bench) -> tuple[str, bool]:
    """Returns a neighbour's script, and whether that was seen to fail with no help from Relapse."""
    program, source, failure = neighbour.program, written_out(neighbour), outcome.failure
    assert failure
    entry = Script(
        path=program.entry.path,
        folder=program.entry.folder,
        surroundings=program.entry.surroundings,
    )
    plain = replace(
        program, entry=entry, settings=Settings(env=program.settings.env), eager_raises=None
    )
    kept = compiler_settings(program.settings.env)
    forms = islice(_forms(neighbour, source, failure, outcome.trace, bench), _FORMS_TRIED)
    working = (
        form for form in forms if failure.name == "raises" or not bench.eager(plain, form).failure
    )
    for form in islice(working, _FORMS_RUN):
        if program.settings.route:
            writer.define(tree := parse(form), writer.export_wrapper())
            form = source_of(tree) or form
        ending = bench.plainly(plain, form)
        if ending and (failure.kind != "mismatch" or ending.name == "AssertionError"):
            return formatted(writer.with_environment(form, kept)), True
    return formatted(writer.with_environment(source, kept)), False


def written_out(neighbour: Neighbour) -> str:
    """Returns a neighbour's source, with the options that it is compiled with written in."""
    program, settings = Candidate(neighbour.source), neighbour.program.settings
    edits = []
    for mention in program.compile_calls if settings.compile else ():
        call = mention if isinstance(mention, ast.Call) else ast.Call(mention, [], [])
        replaced = (
            {*settings.compile, "options"} if "mode" in settings.compile else settings.compile
        )
        kept = [keyword for keyword in call.keywords if keyword.arg not in replaced]
        new = [ast.keyword(k, syntax.expression(repr(v))) for k, v in settings.compile.items()]
        edits.append(Edit({mention: syntax.changed(call, keywords=[*kept, *new])}))
    tree = program.edited(edits)
    if settings.wrapper == "cpp":
        lines = writer.settings({"torch._inductor.config.cpp_wrapper": True})
        writer.define(tree, "\n".join(["import torch._inductor.config", *lines]))
    return source_of(tree) or neighbour.source


def _forms(
    neighbour: Neighbour, source: str, failure: Failure, trace: Trace, bench: Bench
) -> Iterator[str]:
    entry, flaky = neighbour.program.entry, neighbour.program.flaky
    tool = "exported" if neighbour.program.settings.route else "torch.compile"
    if isinstance(entry, Repro) and failure.kind != "mismatch":
        yield source
    # No comparison of values sees aliasing.
    elif isinstance(entry, Repro) and failure.call == RESULT and failure.name != "aliasing":
        program = Candidate(source)
        for check in standalone.checks(program, failure, entry.function, tool):
            yield _ending_in(check.text, program, entry)
    surveyed = survey(bench, neighbour.program, source)
    failure = _in_a_compiled_call(failure, trace)
    tries = flaky.attempts if flaky else 1
    yield from standalone.scripts(surveyed, failure, tries, bench.options.limit, tool)


def _in_a_compiled_call(failure: Failure, trace: Trace) -> Failure:
    """Returns a repro's wrong result as a compiled call showed it, if one did."""
    for call in trace.all(Call) if failure.kind == "mismatch" else ():
        found = [d for d in call.differences if d.is_beyond_tolerance and d.aspect == failure.name]
        if found and call.kind != "result":
            return call.blamed_for(Failure.mismatch(found[:1], call.label))
    return failure


def _ending_in(check: str, program: Candidate, repro: Repro) -> str:
    main = program.tree.body[-1]
    run = next(f for f in program.every(ast.FunctionDef) if f.name == repro.function)
    edits = [
        Edit({main: syntax.changed(main, body=syntax.statements(check))}),
        Edit({}, {run.body[0]: standalone.seeds(program)}),
    ]
    return source_of(program.edited(edits)) or program.source
