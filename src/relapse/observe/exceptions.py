"""This module describes a live exception as a Failure."""

import linecache
import re
import traceback
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from relapse.model.failure import NEVER_AT_FAULT, Failure, Frame, telling_frames
from relapse.model.text import counted
from relapse.observe import own_code

# Which of these surround an error changes from release to release.
_WRAPPERS = {
    "BackendCompilerFailed",
    "InductorError",
    "InternalTorchDynamoError",
    "LoweringException",
    "TorchRuntimeError",
}
# These are wrappers only when they report an error in a run on fake tensors.
_FAKE_RUN = {
    "RuntimeError": "Dynamo failed to run FX",
    "Unsupported": "RuntimeError when making fake tensor call",
}
# These say which node they are at: the module, the function and the variable.
_AT_A_NODE = {
    ("torch.fx.interpreter", "run"): "node",
    ("torch._inductor.pattern_matcher", "apply"): "node",
}
_NAMED_LINE = re.compile(r'File "([^"\n]+)", line (\d+), in (\S+)')
_MESSAGE_LINES = 12  # of an excerpt
_HERE = str(Path(__file__).parents[1])


def _wrapped_by(error: BaseException) -> BaseException | None:
    name = type(error).__name__
    if name in _WRAPPERS or (name in _FAKE_RUN and str(error).startswith(_FAKE_RUN[name])):
        return getattr(error, "inner_exception", None) or error.__cause__ or error.__context__
    return None


def describe(error: BaseException) -> Failure:
    own_frames = own_code.frames_of(traceback.extract_tb(error.__traceback__))
    if isinstance(error, SystemExit):
        status, said = (error.code, "") if isinstance(error.code, int) else (1, str(error.code))
        return Failure(
            "exit", f"exit status {status:d}", said, frames=own_frames, site=_raiser(error)
        )
    chain = [error]
    while (inner := _wrapped_by(chain[-1])) and inner not in chain:
        chain.append(inner)
    *wrappers, cause = chain
    frames = traceback.extract_tb(cause.__traceback__)
    shown = traceback.TracebackException.from_exception(error)
    shown.stack[:] = [frame for frame in shown.stack if not frame.filename.startswith(_HERE)]
    site = next(_traced_lines(chain), None) or _raiser(error) or own_code.caller()
    whole = Failure(
        "exception",
        type(cause).__name__,
        str(cause),
        frames[-1].name if frames else "",
        tuple(type(wrapper).__name__ for wrapper in wrappers),
        _both_ends("".join(shown.format()), 30_000),
        # Dynamo's errors have the lines that it was tracing.
        frames=own_frames + own_code.frames_of(getattr(error, "real_stack", None) or ()),
        site=site,
        excerpt="\n".join(_excerpt(chain, site)),
    )
    cut = replace(whole, message=_both_ends(whole.message))
    if cut.headline != whole.headline:  # the C++ compiler's error may lie in the middle
        return replace(cut, message=f"{_both_ends(whole.headline)}\n{cut.message}")
    return cut


def _traced_lines(chain: Sequence[BaseException]) -> Iterator[Frame]:
    """Yields the program's line that the compiler was working on, by each way of knowing it."""
    for error in chain:
        yield from own_code.frames_of(getattr(error, "real_stack", None) or ())[-1:]
    steps = [frame for error in chain for frame, _ in traceback.walk_tb(error.__traceback__)]
    for frame in reversed(steps):
        variable = _AT_A_NODE.get((frame.f_globals.get("__name__", ""), frame.f_code.co_name))
        if variable and (stack := getattr(frame.f_locals.get(variable), "stack_trace", None)):
            yield from _lines_named(stack)[-1:]
    # torch's message may quote the line, or the traceback of one of the program's processes.
    if steps and own_code.is_machinery(steps[-1].f_code.co_filename):
        for error in reversed(chain):
            yield from _lines_named(str(error))[-1:]


def _lines_named(text: str) -> list[Frame]:
    named = (Frame(file, int(line), name) for file, line, name in _NAMED_LINE.findall(text))
    return [frame for frame in named if not _is_go_between(frame.file)]


def _raiser(error: BaseException) -> Frame | None:
    """Gives the innermost of the program's frames. A helper for tests may ask not to count."""
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        code = frame.f_code
        if not (_is_go_between(code.co_filename) or "__tracebackhide__" in code.co_varnames):
            return Frame(code.co_filename, line or code.co_firstlineno, code.co_name)
    return None


def _is_go_between(file: str) -> bool:
    return own_code.is_machinery(file) or bool(NEVER_AT_FAULT.search(file))


def _excerpt(chain: Sequence[BaseException], site: Frame | None) -> Iterator[str]:
    """Yields the program's last frames, those that raised the error, and the start of its text."""
    stack: list[Frame] = []
    for error in chain:
        steps = traceback.extract_tb(error.__traceback__)
        stack += [Frame(s.filename, s.lineno or 0, s.name) for s in steps]
    stack = [frame for frame in stack if not frame.file.startswith(_HERE)]
    yield "Traceback (most recent call last):"
    yield from telling_frames(stack, [f for f in stack if not _is_go_between(f.file)])
    said = f"{type(chain[-1]).__name__}: {chain[-1]}".strip().splitlines()
    yield from (line[:400] for line in said[:_MESSAGE_LINES])
    if said[_MESSAGE_LINES:]:
        yield f"[{counted(len(said) - _MESSAGE_LINES, 'more line')}; --keep DIR keeps them all]"
    if site and (source := linecache.getline(site.file, site.line).strip()):
        yield f"{site}: {source}"


def _both_ends(text: str, size: int = 4000) -> str:
    """Shortens a long text to its first and last `size` characters."""
    return text if len(text) <= 2 * size else f"{text[:size]}\n[...]\n{text[-size:]}"
