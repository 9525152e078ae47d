"""This module finds where in a script its bug shows, and guards the checks that show it."""

import ast
from dataclasses import dataclass
from pathlib import Path

from relapse.model.failure import Failure, Frame
from relapse.model.rejections import is_broken_program
from relapse.model.trace import Call, Trace
from relapse.source.candidate import Candidate, Edit
from relapse.source.deleting import is_check

CANDIDATE = "candidate.py"  # the file that every candidate is run from


@dataclass(frozen=True)
class OwnChecks:
    """Holds the script's checks that are the only sign of its bug. Every candidate keeps them."""

    lines: tuple[str, ...] = ()

    @classmethod
    def of(cls, failure: Failure, source: str) -> "OwnChecks":
        if failure.kind == "exit":
            lines = [line.strip() for line in source.splitlines() if "exit(" in line.lower()]
        else:
            lines = [] if failure.wrappers else _failing_line(failure, source)
        program = Candidate(source)
        checks = {ast.unparse(s) for s in program.every(ast.stmt) if is_check(s)}
        return cls(tuple(line for line in lines if line in checks))

    def __bool__(self) -> bool:
        return bool(self.lines)

    def are_in(self, source: str) -> bool:
        return set(self.lines) <= {line.strip() for line in source.splitlines()}

    def account_for(self, failure: Failure | None, source: str) -> bool:
        """Says whether the failure came from one of them, where there are any."""
        if not self.lines or failure is None:
            return True
        return set(_failing_line(failure, source)) <= set(self.lines)

    def allow(self, program: Candidate, edit: Edit) -> bool:
        """Refuses an edit on the way to a check, which must go on asking what it asked."""

        def weighs_results(node: ast.expr) -> bool:
            statement = program.statement_of(node)
            afterwards = program.surveyed and not program.runs(statement, until=0)
            return afterwards and not (program.is_compiled(node) or program.holds_site(statement))

        rewritten = (node for node in edit.swaps if isinstance(node, ast.expr))
        return not (self.lines and any(map(weighs_results, rewritten)))


def rejection_in(eager: Trace) -> Failure | None:
    """Returns what a compiled call rightly raised in eager, if that is what ended the script."""
    ending = eager.failure
    raised = (
        call.raised for call in eager.all(Call) if call.raised and call.raised.is_same_bug(ending)
    )
    return next((failure for failure in raised if not is_broken_program(failure)), None)


def script_frames(failure: Failure) -> list[Frame]:
    """Returns the candidate's own frames, outermost first."""
    return [frame for frame in failure.frames if Path(frame.file).name == CANDIDATE]


def _failing_line(failure: Failure, source: str) -> list[str]:
    return [source.splitlines()[frame.line - 1].strip() for frame in script_frames(failure)[-1:]]
