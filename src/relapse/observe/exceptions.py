"""This module describes a live exception as a Failure."""

import traceback
from dataclasses import replace
from pathlib import Path

from relapse.model.failure import Failure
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
        return Failure("exit", f"exit status {status:d}", said, frames=own_frames)
    chain = [error]
    while (inner := _wrapped_by(chain[-1])) and inner not in chain:
        chain.append(inner)
    *wrappers, cause = chain
    frames = traceback.extract_tb(cause.__traceback__)
    shown = traceback.TracebackException.from_exception(error)
    shown.stack[:] = [frame for frame in shown.stack if not frame.filename.startswith(_HERE)]
    whole = Failure(
        "exception",
        type(cause).__name__,
        str(cause),
        frames[-1].name if frames else "",
        tuple(type(wrapper).__name__ for wrapper in wrappers),
        _both_ends("".join(shown.format()), 30_000),
        # Dynamo's errors have the lines that it was tracing.
        frames=own_frames + own_code.frames_of(getattr(error, "real_stack", None) or ()),
    )
    cut = replace(whole, message=_both_ends(whole.message))
    if cut.headline != whole.headline:  # the C++ compiler's error may lie in the middle
        return replace(cut, message=f"{_both_ends(whole.headline)}\n{cut.message}")
    return cut


def _both_ends(text: str, size: int = 4000) -> str:
    """Shortens a long text to its first and last `size` characters."""
    return text if len(text) <= 2 * size else f"{text[:size]}\n[...]\n{text[-size:]}"
