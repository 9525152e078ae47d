"""This module writes down each frame that Dynamo traces, with its graphs and its setbacks.

It works only while Dynamo does, so a call that compiles nothing pays nothing. torch's own counters
will not do: they count each attempt at a frame, and what torch compiles for its own ends.
"""

import functools
import operator
import os
import re
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from relapse.model.costs.counts import Counting, Setback, Traced, Uncounted
from relapse.model.failure import Frame, scrub
from relapse.observe import own_code
from relapse.observe.intercept.interception import Interception
from relapse.process.child.imports import once_imported

_OBSERVE = str(Path(__file__).parents[1])
_RESUMED = re.compile(r"torch_dynamo_resume_in_(.+)_at_\d+$")
# A frame with no operator is skipped by this method, and that is no setback.
_AT_RETURN = "symbolic_convert.InstructionTranslator._return"
_ATTEMPT = "convert_frame.transform_code_object"
_IS_RECOMPILE = "convert_frame.is_recompilation"
_IS_OVER_LIMIT = "convert_frame.exceeds_recompile_limit"
_END_GRAPH = "output_graph.OutputGraph.compile_subgraph"
# A frame that compiles has gone through each of these. If not, Dynamo has found another way.
_ALWAYS_CALLED = frozenset((_ATTEMPT, _IS_RECOMPILE, _IS_OVER_LIMIT, _END_GRAPH))


@dataclass
class _Notes:
    """This holds what has become of the frame that is being traced. It keeps no object alive."""

    start: Frame
    called: set[str] = field(default_factory=set)
    is_recompile: bool = False
    failed_guard: str = ""
    limit: str = ""  # the name of the limit on recompiles, if this frame has met it
    graphs: int = 0
    graph_break: Setback | None = None


class FrameCounter:
    """Counts for the program whose calls `interception` sees. `owner` names the call under way."""

    def __init__(self, interception: Interception, owner: Callable[[], str] = lambda: "") -> None:
        self._interception, self._write, self._owner = interception, interception.write, owner
        self._thread = threading.local()
        self._write(Counting())
        once_imported("torch._dynamo", self._step_in)

    def _step_in(self, dynamo: Any) -> None:
        self._dynamo = dynamo
        listeners: dict[str, Callable[..., None]] = {
            _ATTEMPT: self._attempted,
            _IS_RECOMPILE: _asked_if_recompile,
            "convert_frame.get_and_maybe_log_recompilation_reasons": _guards_failed,
            _IS_OVER_LIMIT: _asked_if_over_limit,
            _END_GRAPH: _graph_ended,
            "output_graph.OutputGraph.call_user_compiler": _graph_compiled,
        }
        for name in (*listeners, _AT_RETURN, "convert_frame._compile", "exc.SkipFrame"):
            try:
                operator.attrgetter(name)(dynamo)
            except AttributeError:
                self._write(Uncounted(f"this torch has no torch._dynamo.{name}. Upgrade Relapse"))
                return
        for name, listener in listeners.items():
            path, _, attribute = name.rpartition(".")
            holder = operator.attrgetter(path)(dynamo)
            setattr(holder, attribute, self._heard(name, getattr(holder, attribute), listener))
        dynamo.convert_frame._compile = self._counted(dynamo.convert_frame._compile)

    def _heard(self, name: str, real: Any, listener: Callable[..., None]) -> Any:
        """Wraps `real` so that `listener` gets its first argument, and its result or its error."""

        def tell(arguments: tuple[Any, ...], result: Any) -> None:
            if notes := getattr(self._thread, "notes", None):
                with self._own_work():
                    notes.called.add(name)
                    listener(notes, arguments[0] if arguments else None, result)

        @functools.wraps(real)
        def heard(*args: Any, **kwargs: Any) -> Any:
            try:
                result = real(*args, **kwargs)
            except Exception as error:
                tell(args, error)
                raise
            tell(args, result)
            return result

        return heard

    def _counted(self, trace: Any) -> Any:
        @functools.wraps(trace)
        def counted(code: Any, *args: Any, **kwargs: Any) -> Any:
            is_the_programs = self._interception.is_busy or not own_code.is_machinery(
                code.co_filename
            )
            outer = getattr(self._thread, "notes", None)
            notes = _Notes(_frame(code.co_filename, code.co_firstlineno, code.co_name))
            self._thread.notes = notes if is_the_programs else None
            try:
                result = trace(code, *args, **kwargs)
            except Exception as error:
                self._ended(error)
                raise
            else:
                self._ended(result)
                return result
            finally:
                self._thread.notes = outer

        return counted

    def _attempted(self, notes: _Notes, _: object, result: Any) -> None:
        """Forgets an attempt that ended in an error, since Dynamo starts again or gives up."""
        if not isinstance(result, Exception):
            return
        notes.graphs, notes.graph_break = 0, None
        if isinstance(result, self._dynamo.exc.SkipFrame):
            raiser = [frame for frame, _ in traceback.walk_tb(result.__traceback__)][-1]
            if raiser.f_code.co_name != _AT_RETURN.rpartition(".")[2]:
                cause, tracer = result.__cause__ or result, raiser.f_locals.get("self")
                here = [tracer.frame_summary()] if hasattr(tracer, "frame_summary") else []  # type: ignore[union-attr]
                stack = getattr(cause, "real_stack", None) or here
                notes.graph_break = _graph_break(notes, stack, str(cause))

    def _ended(self, result: Any) -> None:
        if notes := self._thread.notes:
            with self._own_work():
                has_compiled = bool(getattr(result, "guarded_code", None))
                for name in sorted(_ALWAYS_CALLED - notes.called)[:1] if has_compiled else ():
                    self._write(Uncounted(f"this torch does not call {name}. Upgrade Relapse"))
                setbacks = tuple(self._setbacks(notes, result, has_compiled))
                graphs = notes.graphs if has_compiled else 0
                self._write(
                    Traced(
                        process=os.getpid(), owner=self._owner(), graphs=graphs, setbacks=setbacks
                    )
                )

    def _setbacks(self, notes: _Notes, result: Any, has_compiled: bool) -> Iterator[Setback]:
        start, graph_break, exc = notes.start, notes.graph_break, self._dynamo.exc
        if start.file.startswith(_OBSERVE):  # all compiled functions share our wrapper's frame
            return
        if notes.limit:
            why = f"it met {notes.limit}; the last guard to fail: {notes.failed_guard}"
            yield Setback("gave up", (start,), start, why)
            return
        if notes.is_recompile:
            yield Setback("recompile", (start,), start, notes.failed_guard)
        if isinstance(result, exc.Unsupported):
            graph_break = _graph_break(notes, getattr(result, "real_stack", ()), str(result))
        if graph_break:
            yield graph_break
            if not has_compiled:
                why = f"it cannot resume after the graph break at {graph_break.frame}"
                yield Setback("gave up", (start,), start, why)
        elif isinstance(result, Exception) and self._dynamo.config.suppress_errors:
            why = f"suppress_errors hid {type(result).__name__}: {_one_line(str(result))}"
            yield Setback("gave up", (start,), start, why)

    @contextmanager
    def _own_work(self) -> Iterator[None]:
        """Keeps an error of ours from the program, where it would pass for the compiler's."""
        try:
            yield
        except Exception as error:
            with suppress(OSError):
                self._write(Uncounted(f"Relapse could not follow this torch: {error!r}"))


def _asked_if_recompile(notes: _Notes, _: object, answer: Any) -> None:
    notes.is_recompile = answer is True


def _guards_failed(notes: _Notes, _: object, reasons: Any) -> None:
    if not notes.failed_guard:
        said = reasons[0] if isinstance(reasons, list) and reasons else "torch gives no reason"
        notes.failed_guard = _one_line(re.sub(r"^\S+/\d+: ", "", said))


def _asked_if_over_limit(notes: _Notes, _: object, answer: Any) -> None:
    is_over, limit = answer
    notes.limit = limit if is_over else ""


def _graph_ended(notes: _Notes, output: Any, result: Any) -> None:
    if not isinstance(result, Exception) and (why := output.compile_subgraph_reason).graph_break:
        notes.graph_break = _graph_break(notes, why.user_stack, why.reason)


def _graph_compiled(notes: _Notes, _: object, result: Any) -> None:
    notes.graphs += not isinstance(result, Exception)


def _graph_break(notes: _Notes, summaries: Iterable[Any] | None, reason: str) -> Setback:
    frames = (_frame(one.filename, one.lineno or 0, one.name) for one in summaries or ())
    stack = tuple(frame for frame in frames if not frame.file.startswith(_OBSERVE))
    stack = stack or (notes.start,)
    own = [frame for frame in stack if own_code.is_own(frame.file)]
    shown = own or [frame for frame in stack if not own_code.is_machinery(frame.file)] or stack
    return Setback("graph break", stack, shown[-1], _one_line(reason))


def _frame(file: str, line: int, function: str) -> Frame:
    resumed = _RESUMED.match(function)
    return Frame(file, line, resumed[1] if resumed else function)


def _one_line(text: str) -> str:
    return scrub(text.strip().partition("\n")[0].partition("  # ")[0]).strip()[:200]
