"""This module says where each failure is: at which line, at which operator, and in which test."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from relapse.model.failure import NEVER_AT_FAULT, Failure, Frame, telling_frames

# This is what faulthandler prints for each thread, when a process crashes or is found hanging.
_THREAD = re.compile(
    r"(?P<which>Current thread|Thread|Stack) .*\(most recent call first\):\n"
    r"(?P<frames>(  .*\n?)*)"
)
_FRAME = re.compile(r'^  File "(.*)", line (\d+) in (.*)$', re.MULTILINE)
_FATAL = "Fatal Python error: "
# The files are another interpreter's, so only their paths can say what they are.
_TORCH = re.compile(r".*/torch/(?=_dynamo/|_inductor/|_functorch/|autograd/|nn/|_ops\.py)")
_MACHINERY = re.compile(
    r"^<(?!cell )|/lib(64)?/python3[\d.t]+/(?!(site|dist)-packages/)|/relapse-run-.*/inductor/"
    rf"|{NEVER_AT_FAULT.pattern}"
)
_RELAPSE = re.compile(rf"{re.escape(str(Path(__file__).parents[1]))}/(?!bundled/)")
_DEATH_OF_A_RANK = ("ProcessExitedException", "ChildFailedError")


def with_stack(death: Failure | None, output: str) -> Failure | None:
    """Gives a crash or a hang the line at which it happened, from the stack that it printed."""
    if death is None or death.kind == "exit":
        return death
    start = output.rfind(_FATAL) if death.kind == "signal" else 0
    threads = list(_THREAD.finditer(output, start)) if start >= 0 else []
    # A backward pass may crash on a thread with no line of the program's. The main one is last.
    threads.sort(key=lambda thread: (thread["which"] == "Thread", -thread.start()))
    for thread in threads:
        stack = [
            Frame(_unescaped(file), int(line), _unescaped(function))
            for file, line, function in reversed(_FRAME.findall(thread["frames"]))
            if not _RELAPSE.match(_unescaped(file))
        ]
        torch = tuple(found[0] for frame in stack if (found := _TORCH.match(frame.file)))
        own = [f for f in stack if not (_MACHINERY.search(f.file) or f.file.startswith(torch))]
        if own:
            last_words = output[:start].strip().splitlines()[-3:]
            excerpt = "\n".join((*last_words, *telling_frames(stack, own), str(death)))
            return replace(death, site=own[-1], excerpt=excerpt)
    return death


def placed(failure: Failure, faults: Sequence[Failure], output: str) -> Failure:
    """Names the operator that lockstep blames, unless it found that in another test."""
    if failure.name in _DEATH_OF_A_RANK:
        crash = with_stack(Failure("signal", str(failure)), output)
        if crash and crash.site:
            failure = replace(failure, site=crash.site, excerpt=crash.excerpt)
    for fault in faults:
        if fault.test == failure.test or not failure.test:
            return replace(failure, operator=fault.operator)
    return failure


def of_other_tests(
    first: Failure, found: Iterable[Failure], faults: Sequence[Failure]
) -> tuple[Failure, ...]:
    """Returns one failure for each further test that has any."""
    by_test = {first.test: first}
    for failure in (*found, *faults):
        if failure.test and failure.test not in by_test:
            by_test[failure.test] = placed(failure, faults, "")
    return tuple(by_test.values())[1:]


def _unescaped(text: str) -> str:
    """Undoes faulthandler's spelling of the characters that are not ASCII."""
    escape = r"\\(x[0-9a-f]{2}|u[0-9a-f]{4}|U[0-9a-f]{8})"
    return re.sub(escape, lambda found: chr(int(found[1][1:], 16)), text)
