"""Writes the scripts that Relapse hands to its user, which need nothing but torch.

Every command lays a script out with `script`, and takes the lines that scripts have in common from
here: the check against eager, the compiler's settings, the modes in force and the export wrapper.
"""

import ast
import inspect
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from relapse.model.parsing import parse
from relapse.source import syntax

Code = str | ast.stmt  # one or more statements

# A script's check allows this much rounding, both relative and absolute, by its least precision.
TOLERANCE = {"single": 0.001, "half": 0.05}
# A repro's first parameter has one of these names, and a script passes the function of torch's.
TOOLS = {"compile": "torch.compile", "export": "torch.export.export"}
# With this setting, Inductor draws the random numbers that eager does.
SAME_DRAWS = {"torch._inductor.config.fallback_random": True}
AFTER_BACKWARD = """
def after_backward(output, *inputs):
    tensors = [*output, *inputs] if isinstance(output, (tuple, list)) else [output, *inputs]
    tensors = [y.flatten() for y in tensors if getattr(y, "requires_grad", False)]
    sum((y * torch.linspace(1, 2, len(y), device=y.device)).sum() for y in tensors).backward()
    return output
"""
_EXPORTED = """
def exported(model, **_):
    def call(*args, **kwargs):
        return torch.export.export(as_module(model), args, kwargs).module()(*args, **kwargs)

    return call
"""


def script(
    *,
    comment: str = "",
    docstring: str = "",
    environment: Mapping[str, str] | None = None,
    imports: Sequence[Code] = ("import torch",),
    config: Mapping[str, object] | None = None,
    definitions: Sequence[Code] = (),
    body: Sequence[Code] = (),
    main: Sequence[Code] = (),
) -> str:
    """Lays out a script from these parts, in this order.

    `environment` is set before anything is imported, since torch reads many variables only once.
    `config` has settings by their full names. `main` runs only if the file is run as a script.
    """
    quoted = docstring.replace("\\", "\\\\").replace('"', "'")
    opening = (
        textwrap.indent(comment, "# "),
        f'"""{quoted}"""' if docstring else "",
        _lines([*imports, *settings(config or {})]),
    )
    sections = (
        "\n\n".join(filter(None, opening)),
        *(_lines([definition]) for definition in definitions),
        _lines([*body, under_main(main)] if main else body),
    )
    return with_environment("\n\n\n".join(filter(None, sections)) + "\n", environment or {})


def with_environment(source: str, environment: Mapping[str, str]) -> str:
    """Makes a script set these variables before its first import. The rest stays as it is."""
    if not environment:
        return source
    tree = parse(source)
    # Python wants a docstring and any import from `__future__` to come first.
    leading = [s for s in tree.body if getattr(s, "module", None) == "__future__"]
    if not leading and ast.get_docstring(tree) is not None:
        leading = tree.body[:1]
    lines = source.split("\n")
    if leading:
        at = leading[-1].end_lineno or 0
    else:  # comments, such as a `#!` line, stay at the top
        at = syntax.first_line(tree.body[0]) - 1 if tree.body else len(lines)
    setting = "\n".join(f"os.environ[{name!r}] = {value!r}" for name, value in environment.items())
    parts = ("\n".join(lines[:at]), "import os", setting, "\n".join(lines[at:]))
    return "\n\n".join(part.strip("\n") for part in parts if part.strip()) + "\n"


def define(tree: ast.Module, statements: str) -> None:
    """Puts statements into a script, just after the run of imports that has torch's."""
    body = tree.body
    at = next((at for at, one in enumerate(body) if "torch" in syntax.binds([one])), 0)
    while at < len(body) and isinstance(body[at], syntax.Import):
        at += 1
    body[at:at] = syntax.statements(statements)


def settings(config: Mapping[str, object]) -> list[str]:
    """Returns the lines that change these settings of torch's, which go by their full names."""
    return [f"{name} = {syntax.spelled(value)}" for name, value in config.items()]


def block(header: str, body: Sequence[Code]) -> str:
    """Returns a compound statement. `header` is its first line, without the colon."""
    return f"{header}:\n{textwrap.indent(_lines(body), '    ')}"


def function(name: str, parameters: Iterable[str], body: Sequence[Code]) -> str:
    return block(f"def {name}({', '.join(parameters)})", body)


def under_main(body: Sequence[Code]) -> str:
    return block('if __name__ == "__main__"', body)


def seed(number: int) -> str:
    return f"torch.manual_seed({number})"


def compiled(function: str, options: Mapping[str, object]) -> str:
    """Returns the expression that compiles `function` with these options."""
    return _call("torch.compile", [function], options)


def both_runs(function: str, tool: str = "torch.compile", *, bare: bool = False) -> tuple[str, str]:
    """Returns the two calls of a function of `compile`: first with `tool`, and then in eager.

    With `bare`, the function calls `compile` with options alone, and expects a decorator.
    """
    given = "fn=lambda f: f" if bare else "fn"
    return f"{function}({tool})", f"{function}(lambda {given}, **_: fn)"


def assert_close(actual: str, expected: str, **options: object) -> str:
    return _call("torch.testing.assert_close", [actual, expected], options)


def tolerances(precision: str) -> dict[str, float]:
    """Returns the options of `assert_close` that allow for rounding in this precision."""
    return {"rtol": TOLERANCE[precision], "atol": TOLERANCE[precision]}


def modes_in_force(torch: Any) -> tuple[str, ...]:
    """Returns the context managers that would put a script in the modes of the calling thread."""
    autocasts = tuple(
        f"torch.autocast({device!r}, dtype={torch.get_autocast_dtype(device)})"
        for device in ("cpu", "cuda")
        if torch.is_autocast_enabled(device)
    )
    if torch.is_inference_mode_enabled():
        return "torch.inference_mode()", *autocasts
    return autocasts if torch.is_grad_enabled() else ("torch.no_grad()", *autocasts)


def within(modes: Sequence[str], statement: str) -> str:
    return block(f"with {', '.join(modes)}", [statement]) if modes else statement


def as_module(torch: Any, model: Callable[..., Any]) -> Any:
    """Wraps any callable in a module, since `torch.export` takes nothing else."""

    class Whole(torch.nn.Module):  # type: ignore[misc]
        def forward(self, *args: Any, **kwargs: Any) -> Any:
            return self.model(*args, **kwargs)

    whole = Whole()
    whole.model = model
    return whole


def export_wrapper() -> str:
    """Returns the source of `exported`, which takes the place of `torch.compile` in a script.

    It has the text of `as_module`, so that a script exports just what Relapse did.
    """
    (pasted,) = syntax.statements(inspect.getsource(as_module))
    assert isinstance(pasted, ast.FunctionDef)
    del pasted.args.args[0], pasted.body[0]  # the script has its own torch, and needs no docstring
    for node in ast.walk(pasted):
        if isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.FunctionDef):
            node.returns = None
    return f"{ast.unparse(pasted)}\n{_EXPORTED}"


def _call(function: str, arguments: Sequence[str], options: Mapping[str, object]) -> str:
    keywords = (f"{name}={syntax.spelled(value)}" for name, value in options.items())
    return f"{function}({', '.join((*arguments, *keywords))})"


def _lines(code: Iterable[Code]) -> str:
    texts = (
        one if isinstance(one, str) else ast.unparse(ast.fix_missing_locations(one)) for one in code
    )
    return "\n".join(texts).strip("\n")
