"""This module says whether eager and a compiled call that both raise reject the same input."""

import re
from dataclasses import replace

from relapse.model.failure import Failure, gist

_BROKEN = ("NameError", "UnboundLocalError", "AttributeError", "ImportError", "ModuleNotFoundError")
_WRONG_CALL = re.compile(r"(keyword|positional) argument|combination of arguments|not callable")
# A check of an argument raises one of these.
_CHECKS = ("RuntimeError", "IndexError", "ValueError", "AssertionError", "AcceleratorError")
_INTERNAL = re.compile(r"INTERNAL ASSERT|report a bug|[Ii]nternal error|illegal memory|symbolic")
_COMPILER = {"BackendCompilerFailed", "InductorError", "InternalTorchDynamoError"}
_BOUNDS = re.compile(r"out of (bounds|range)|out-of-bounds|[Cc]lass values|must be in range")
# What is left of `assert`, `torch._check` and a CUDA kernel's own checks in compiled code.
_WORDLESS_CHECK = re.compile(
    r"device-side assert|Runtime assertion failed|^assertion error|^\W*(\w+\()?u\d+\b"
)
_OBJECTS = re.compile(r"must|should|expect|invalid|cannot|can't|not |requir|only|match|negative")
# From torch 2.14 on, an error on fake tensors is not chained. It is only quoted.
_QUOTED = re.compile(r"Dynamo failed to run FX node.*?: got (\w+)\(['\"]?(.*?)['\"]?\)$", re.DOTALL)
_REFUSALS = {
    *("Unsupported", "UserError", "UncapturedHigherOrderOpError", "ConstraintViolationError"),
    *("GuardOnDataDependentSymNode", "DataDependentOutputException"),
}
_DECLINES = re.compile(
    r"(not|n't) (yet|(currently )?support)|[Uu]nsupported|\bNYI\b|not possible to"
    r"|derivative for .* is not implemented"  # eager says so too, once it gets to the backward pass
)
_FILLER = {"the", "and", "but", "got", "for", "not", "must", "should", "with", "expected", "error"}


def is_broken_program(failure: Failure) -> bool:
    """Says whether a name, attribute or argument is missing, as in a program for another build."""
    if failure.name == "TypeError":
        return bool(_WRONG_CALL.search(failure.message))
    return failure.kind == "exception" and failure.name in (*_BROKEN, "SyntaxError")


def is_refusal(failure: Failure) -> bool:
    """Says whether the compiler says in plain words that it does not take such a program."""
    if failure.kind != "exception" or "InductorError" in failure.wrappers:
        return False
    return bool(_REFUSALS & {failure.name, *failure.wrappers} or _DECLINES.search(failure.headline))


def rejects_alike(eager: Failure, compiled: Failure) -> bool | None:
    """Says whether both runs reject the same input.

    It is False for an unrelated or internal error, and None where the two messages do not say.
    """
    compiled = _unquoted(compiled)
    said, answered = eager.headline, compiled.headline
    if eager.is_same_bug(compiled) or (len(said) > 8 and said in compiled.message):
        return True
    if answered.startswith("Observed exception"):  # Dynamo traced the program's own `raise`
        return eager.name in compiled.message
    if compiled.name not in (eager.name, *_CHECKS) or _INTERNAL.search(answered):
        return False
    if answered in ("list index out of range", "tuple index out of range"):  # Python's own slip
        return False
    theirs, ours = _words(said), _words(answered)
    shared = len(theirs & ours)
    if shared > 1 and shared >= min(len(theirs), len(ours)) / 2:
        return True
    if _COMPILER.intersection(compiled.wrappers):
        return False
    if compiled.wrappers and eager.frames[-1:] == compiled.frames[-1:]:
        return True  # the same line failed its check on fake tensors
    if _BOUNDS.search(answered) and (eager.name == "IndexError" or _BOUNDS.search(said)):
        return True
    if _WORDLESS_CHECK.search(answered) or (shared and _OBJECTS.search(answered.lower())):
        return True
    return None


def _unquoted(failure: Failure) -> Failure:
    quoted = _QUOTED.match(failure.message)
    return replace(failure, name=quoted[1], message=quoted[2]) if quoted else failure


def _words(headline: str) -> set[str]:
    return set(re.findall(r"[a-z]{3,}", gist(headline).lower())) - _FILLER
