"""This module turns a repro into the script of one of its forms, on one device."""

import ast
import copy
import sys
from collections.abc import Iterator, Mapping, Sequence

from relapse.model.case import Case
from relapse.model.parsing import parse
from relapse.source import syntax, writer

# Where a user would look for what torch defines in a private module.
_HOMES = ("torch", "torch.nn", "torch.nn.functional", "torch.linalg", "torch.special", "torch.fft")
_MOST_TRIES = 5000


def spelt(value: object) -> str:
    """Returns a value as a user would write it: `torch.all`, and not the repr of that function."""
    name = getattr(value, "__name__", "")
    if isinstance(value, list | tuple) and any(map(callable, value)):
        items = ", ".join(map(spelt, value))
        return f"[{items}]" if isinstance(value, list) else f"({items},)"
    if not (callable(value) and name):
        return syntax.spelled(value)
    owner = getattr(value, "__qualname__", "").partition(".")[0]
    if owner in ("Tensor", "TensorBase"):
        return f"torch.Tensor.{name}"
    # The case's own module has imported torch, if the value is one of torch's.
    homes = (home for home in _HOMES if vars(sys.modules.get(home, sys)).get(name) is value)
    home = next(homes, None) or getattr(value, "__module__", None)
    return name if home in (None, "builtins", "<run_path>") else f"{home}.{name}"


def script_of(case: Case, forms: Sequence[Case], device: str, source: str) -> str:
    """Returns the repro with this form's arguments as its defaults, and an ending that calls it.

    A repro that already is that script stays as it is. So does all else of any other.
    """
    tree, declared = parse(source), case.declared
    functions = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
    main, function = next(filter(syntax.is_main, tree.body), None), functions.get(declared.function)
    if function is None or not isinstance(main, ast.If):
        return source

    defaults = {p.arg: default for p, default in syntax.defaults_of(function.args).items()}
    wanted = {name: spelt(value) for name, value in declared.arguments.items()}
    wanted |= {"device": repr(device)} if "device" in syntax.parameters(function) else {}
    edits: list[tuple[ast.expr | ast.stmt, str]] = [
        (defaults[name], text.replace("'", '"') if '"' not in text else text)
        for name, text in wanted.items()
        if name in defaults and ast.unparse(defaults[name]) != text
    ]
    varied = {"device", *(name for form in forms for name in form.declared.arguments)}
    passed = {name: text for name, text in wanted.items() if name not in defaults}
    others = {form.declared.function for form in forms} - {function.name}
    body = [copy.deepcopy(statement) for statement in main.body]
    ending = _ending(body, function, others, varied, passed)
    if "device" in defaults and ast.unparse(defaults["device"]) != repr(device):
        _allow_any_device(ending, function.name)
    flaky = declared.flaky
    if flaky and not flaky.fresh and not any(isinstance(one, ast.For) for one in ending):
        loop = writer.block(f"for _ in range({min(flaky.attempts, _MOST_TRIES)})", ending)
        ending = syntax.statements(loop)
    if list(map(ast.dump, ending)) != list(map(ast.dump, main.body)):
        edits.append((main, writer.under_main(ending)))

    packages = {
        text.partition(".")[0] for text in wanted.values() if text[:1].isalpha() and "." in text
    }
    lacking = sorted(packages & set(sys.modules) - syntax.binds(tree.body))
    imports = [one for one in tree.body if isinstance(one, syntax.Import)]
    if lacking and imports:
        edits.append((imports[-1], "\nimport ".join([ast.unparse(imports[-1]), *lacking])))
    return _edited(source, edits)


def _ending(
    body: list[ast.stmt],
    function: ast.FunctionDef,
    others: set[str],
    varied: set[str],
    passed: Mapping[str, str],
) -> list[ast.stmt]:
    """Keeps the repro's own check, which knows the tolerances, and points it at `function` alone.

    Its calls lose the keywords that are `varied`, so that the defaults count, and gain `passed`.
    """
    name = function.name
    tool = writer.TOOLS["export" if syntax.parameters(function)[:1] == ["export"] else "compile"]
    body = list(_unrolled(body, {name, *others}, varied))
    if name in syntax.reads(*body):
        body = [one for one in body if name in syntax.reads(one) or not others & syntax.reads(one)]
    elif tool in (ast.unparse(value) for call in _calls(body) for value in call.args):
        body = [syntax.substituted(one, dict.fromkeys(others, syntax.load(name))) for one in body]
    else:
        body = syntax.statements(writer.assert_close(*writer.both_runs(name, tool)))

    for call in _calls(body):
        # `run_and_get_code(run, ...)` hands its keywords on.
        if name in (getattr(node, "id", "") for node in (call.func, *call.args[:1])):
            call.keywords = [keyword for keyword in call.keywords if keyword.arg not in varied]
            call.keywords += [ast.keyword(k, syntax.expression(text)) for k, text in passed.items()]
    return body


def _allow_any_device(ending: list[ast.stmt], function: str) -> None:
    """Lets a check pass whose expected value is written out, and so stays on the CPU."""
    for call in _calls(ending):
        is_written = any(function not in syntax.reads(value) for value in call.args)
        if syntax.last_name(call.func) == "assert_close" and is_written:
            call.keywords.append(ast.keyword("check_device", ast.Constant(False)))


def _calls(body: list[ast.stmt]) -> list[ast.Call]:
    return [node for one in body for node in ast.walk(one) if isinstance(node, ast.Call)]


def _unrolled(body: list[ast.stmt], functions: set[str], varied: set[str]) -> Iterator[ast.stmt]:
    """Writes out a loop over the forms' functions, and takes one turn of one over an argument."""
    for statement in body:
        match statement:
            case ast.For(
                target=ast.Name(id=turn), iter=ast.Tuple(elts=items) | ast.List(elts=items)
            ) if turn in varied or {getattr(item, "id", "") for item in items} <= functions:
                for item in items[:1] if turn in varied else items:
                    yield from (syntax.substituted(one, {turn: item}) for one in statement.body)
            case _:
                yield statement


def _edited(source: str, edits: Sequence[tuple[ast.expr | ast.stmt, str]]) -> str:
    """Replaces the text of these nodes. Their columns count bytes."""
    lines = source.encode().splitlines(keepends=True)
    for node, text in sorted(edits, key=lambda e: (e[0].lineno, e[0].col_offset), reverse=True):
        first, last = node.lineno - 1, (node.end_lineno or node.lineno) - 1
        around = lines[first][: node.col_offset], lines[last][node.end_col_offset :]
        lines[first : last + 1] = [text.encode().join(around)]
    return b"".join(lines).decode()
