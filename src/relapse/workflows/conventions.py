"""This module checks what a case needs for a meaningful verdict and a repro that stands alone."""

import ast
import re
import sys
from collections.abc import Iterator

from relapse.model.case import Case
from relapse.model.parsing import parse
from relapse.model.signatures import FailedClaim, Raises

_IMPORTABLE = {"torch", "triton", *sys.stdlib_module_names}


def problems(case: Case) -> list[str]:
    """Returns each convention that the case breaks, and how to meet it.

    Its repro is read, never run.
    """
    repro = parse(case.repro.read_bytes())
    found = (
        *_description(case, repro),
        *_standing_alone(repro),
        *_main_block(repro),
        *_function(case, repro),
        *_call(case, repro),
        *_controls(case),
        *_signatures(case),
    )
    return list(dict.fromkeys(found))


def missing_parts(case: Case) -> list[str]:
    """Returns the problems that leave nothing to run: no `__main__`, or no function to call."""
    repro = parse(case.repro.read_bytes())
    return [*_main_block(repro), *_function(case, repro)]


def _description(case: Case, repro: ast.Module) -> Iterator[str]:
    declared = case.declared
    number = f"_{declared.issue}" if declared.issue else ""
    if not re.fullmatch(rf"[a-z][a-z0-9_]*{number}", case.name):
        yield f"Name it <symptom>{number} in lower case, not {case.name}."
    claim = (ast.get_docstring(repro) or "").split("\n\n")[0]
    if not claim or "\n" in claim or claim == case.link:
        yield "Start the repro's docstring with the claim, on a line of its own."
    if number and not any(re.search(rf"\b{one}\b", case.link) for one in declared.numbers):
        yield f"Make the first link in the repro's docstring that of report {declared.issue}."


def _standing_alone(repro: ast.Module) -> Iterator[str]:
    for module in _imported(repro):
        if module.partition(".")[0] not in _IMPORTABLE:
            yield f"The repro imports {module}. Keep to torch, triton and the standard library."


def _main_block(repro: ast.Module) -> Iterator[str]:
    guards = (ast.unparse(node.test) for node in repro.body if isinstance(node, ast.If))
    if "__name__ == '__main__'" not in guards:
        yield 'Give the repro an `if __name__ == "__main__":` that fails while the bug is present.'


def _imported(repro: ast.Module) -> Iterator[str]:
    for node in ast.walk(repro):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield "." * node.level + (node.module or "")


def _functions_of(repro: ast.Module) -> dict[str, ast.FunctionDef]:
    return {node.name: node for node in repro.body if isinstance(node, ast.FunctionDef)}


def _function(case: Case, repro: ast.Module) -> Iterator[str]:
    if (name := case.declared.function) not in _functions_of(repro):
        yield f"The repro has no function `{name}`. Add it, or name another with `function=`."


def _call(case: Case, repro: ast.Module) -> Iterator[str]:
    name, functions = case.declared.function, _functions_of(repro)
    if name not in functions:
        return
    signature = functions[name].args
    parameters = [p.arg for p in (*signature.posonlyargs, *signature.args, *signature.kwonlyargs)]
    if parameters[:1] not in (["compile"], ["export"]):
        yield f"Make `compile` or `export` the first parameter of `{name}`."
    variants = list(case.variants())
    passed = {argument for variant in variants for argument in variant.arguments}
    passed.update(case.declared.eager_arguments)
    if len({variant.device for variant in variants}) > 1:
        passed.add("device")
    if not signature.kwarg:
        for missing in sorted(passed - set(parameters)):
            yield f"Give `{name}` the parameter `{missing}`, which its tests pass."


def _controls(case: Case) -> Iterator[str]:
    variants = list(case.variants())
    controls = [variant for variant in variants if variant.role == "control"]
    for device in sorted({v.device for v in variants} - {v.device for v in controls}):
        yield f"Add a control that runs on {device}: the repro with one ingredient changed."
    for control in controls:
        if control.arguments == case.declared.arguments and not control.control.compile:
            yield f"The control {control.control_name} changes nothing. Change one ingredient."


def _signatures(case: Case) -> Iterator[str]:
    claimed = {claim.says for variant in case.variants() for claim in variant.claims}
    for signature in case.declared.signatures:
        if isinstance(signature, Raises) and _takes_any_message(signature):
            yield f"Any {signature.type} would count as this bug. Add a `pattern`, or `inside`."
        if isinstance(signature, FailedClaim) and signature.says not in claimed:
            yield f"No claim says {signature.says!r}. Add it to `claims`."


def _takes_any_message(signature: Raises) -> bool:
    return not signature.inside and re.search(signature.pattern, "\0") is not None
