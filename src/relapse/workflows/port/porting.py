"""This module writes a repro as a test in the style of PyTorch's own suite."""

import ast
from collections.abc import Iterator, Sequence

from relapse.model.case import Case
from relapse.source import syntax, writer
from relapse.source.candidate import Candidate, Edit
from relapse.source.layout import formatted

_OWNERS = {
    "dynamo": "module: dynamo",
    "aotautograd": "module: aotdispatch",
    "decompositions": "module: decompositions",
    "inductor": "module: inductor",
    "export": "oncall: export",
}
_HARNESS = (
    "import torch._dynamo",
    "from torch.testing._internal.common_device_type import instantiate_device_type_tests",
    "from torch.testing._internal.common_utils import run_tests, TestCase",
)
_KEYWORDS = {"check_stride": "exact_stride", "check_dtype": "exact_dtype"}


def ported(forms: Sequence[Case]) -> str:
    """Returns a test file for the forms of one report.

    Its text is kept as it was written, comments included.
    """
    case, text = forms[0], forms[0].repro.read_text(encoding="utf-8-sig")
    program, lines = Candidate(text), text.splitlines()
    body = program.tree.body[1:] if ast.get_docstring(program.tree) else program.tree.body
    main = next(filter(syntax.is_main, body))
    shared = [statement for statement in body if statement is not main]
    functions = {f.name: f for f in shared if isinstance(f, ast.FunctionDef)}

    def as_written(statement: ast.stmt) -> str:
        first = syntax.first_line(statement) - 1
        while lines[first - 1].startswith("#"):
            first -= 1
        return "\n".join(lines[first : statement.end_lineno])

    # A function that only one test calls goes inside it, so that the test can be pasted whole.
    called = [form.declared.function for form in forms]
    own = {name for name in called if called.count(name) == 1} - syntax.reads(*shared)
    shared = [s for s in shared if getattr(s, "name", "") not in own]
    imports = [s for s in shared if isinstance(s, syntax.Import)]
    tests = []
    for form in forms:
        name = form.declared.function
        parts = [f"# {case.title}", f"# {case.link}" if case.link else "", "torch._dynamo.reset()"]
        if name in own:
            parts += ["", as_written(functions[name]), ""]
        parts += _check(form, program, main, "device" in syntax.parameters(functions[name]))
        title = case.name.removesuffix(f"_{case.declared.issue}")
        if len(forms) > 1:
            title += form.form.removeprefix("test")
        test = writer.function(f"test_{title}", ["self", "device"], parts)
        tests.append(f"@{only}\n{test}" if (only := _only_on(form, forms)) else test)
    text = writer.script(
        comment=f'Owner(s): ["{_OWNERS[case.declared.layer]}"]',
        imports=[*map(as_written, imports), *_HARNESS, *_decorators(forms)],
        definitions=[
            "\n".join(as_written(statement) for statement in shared if statement not in imports),
            writer.block("class ReproTests(TestCase)", ["\n\n".join(tests)]),
        ],
        body=[f"instantiate_device_type_tests(ReproTests, globals(), only_for={_devices(forms)})"],
        main=["run_tests()"],
    )
    return formatted(text)


def _devices(forms: Sequence[Case]) -> tuple[str, ...]:
    return tuple(sorted({variant.device for form in forms for variant in form.variants()}))


def _only_on(form: Case, forms: Sequence[Case]) -> str:
    own = _devices([form])
    return "" if own == _devices(forms) else f"only{own[0].upper()}"


def _decorators(forms: Sequence[Case]) -> list[str]:
    names = sorted({_only_on(form, forms) for form in forms} - {""})
    return [f"from torch.testing._internal.common_device_type import {name}" for name in names]


def _check(form: Case, program: Candidate, main: ast.stmt, takes_device: bool) -> Iterator[str]:
    """Yields the repro's `__main__`, made to call this form and use the test case's assertions."""
    declared, name = form.declared, form.declared.function
    own = [s for s in getattr(main, "body", ()) if _is_for(name, s, program)]
    if name not in syntax.reads(*own):
        own = syntax.statements(writer.assert_close(*writer.both_runs(name)))
    check = Candidate(ast.unparse(ast.Module(own, [])))
    given = {key: syntax.spelled(value) for key, value in declared.arguments.items()}
    given |= {"device": "device"} if takes_device else {}
    edits = []
    for call in check.every(ast.Call):
        if getattr(call.func, "id", "") == name:
            kept = [keyword for keyword in call.keywords if keyword.arg not in given]
            new = [ast.keyword(key, syntax.expression(value)) for key, value in given.items()]
            edits.append(Edit({call: ast.Call(call.func, call.args[:1], [*new, *kept])}))
        elif syntax.last_name(call.func) == "assert_close":
            options = [
                ast.keyword(_KEYWORDS.get(k.arg or "", k.arg), k.value) for k in call.keywords
            ]
            edits.append(Edit({call: _assertion("assertEqual", call.args, options)}))
    for asserted in check.every(ast.Assert):
        match asserted.test:
            case ast.Compare(left=left, ops=[ast.Eq()], comparators=[right]):
                new_call = _assertion("assertEqual", [left, right], [])
            case test:
                new_call = _assertion("assertTrue", [test], [])
        edits.append(Edit({asserted: ast.Expr(new_call)}))
    yield ast.unparse(ast.fix_missing_locations(check.edited(edits)))


def _is_for(name: str, statement: ast.stmt, program: Candidate) -> bool:
    """Says whether a line of `__main__` is for this form, and so runs no other form's function."""
    runs = {
        function.name
        for function in program.every(ast.FunctionDef)
        if syntax.parameters(function)[:1] in (["compile"], ["export"])
    } & syntax.reads(statement)
    return runs <= {name}


def _assertion(name: str, args: list[ast.expr], options: list[ast.keyword]) -> ast.expr:
    return ast.Call(syntax.expression(f"self.{name}"), args, options)
