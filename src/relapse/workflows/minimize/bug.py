"""What a candidate must still show, and where in the script it shows."""

import ast
from dataclasses import dataclass
from pathlib import Path

from relapse.model.failure import Failure, Frame
from relapse.model.rejections import is_broken_program
from relapse.model.trace import Call, Trace
from relapse.source.candidate import Candidate, Edit
from relapse.source.deleting import is_check

CANDIDATE = "candidate.py"  # the file that every candidate is run from
_NOT_FINITE = ("inf", "-inf", "nan")


@dataclass(frozen=True)
class Bug:
    failure: Failure
    # Where the script's own check is the only sign: its lines, which every candidate must keep.
    checks: tuple[str, ...] = ()

    @classmethod
    def of(cls, failure: Failure, source: str) -> "Bug":
        if failure.kind == "exit":
            lines = [line.strip() for line in source.splitlines() if "exit(" in line.lower()]
        else:
            lines = [] if failure.wrappers else _failing_line(failure, source)
        program = Candidate(source)
        checks = {ast.unparse(s) for s in program.every(ast.stmt) if is_check(s)}
        return cls(failure, tuple(line for line in lines if line in checks))

    def could_show_in(self, source: str) -> bool:
        return set(self.checks) <= {line.strip() for line in source.splitlines()}

    def is_like(self, failure: Failure | None) -> bool:
        return self.failure.is_same_bug(failure, edited=True)

    def is_shown_by(self, failure: Failure | None, source: str) -> bool:
        if failure is None or not self.is_like(failure):
            return False
        # A division by zero that shrinking brought in would make a poor report.
        if failure.expected in _NOT_FINITE and self.failure.expected not in _NOT_FINITE:
            return False
        return not self.checks or set(_failing_line(failure, source)) <= set(self.checks)

    def allows(self, program: Candidate, edit: Edit) -> bool:
        """A check must go on asking what it asked, so nothing is rewritten on the way to it."""

        def weighs_results(node: ast.expr) -> bool:
            statement = program.statement_of(node)
            afterwards = program.surveyed and not program.runs(statement, until=0)
            return afterwards and not (program.is_compiled(node) or program.holds_site(statement))

        rewritten = (node for node in edit.swaps if isinstance(node, ast.expr))
        return not (self.checks and any(map(weighs_results, rewritten)))


def rejection_in(eager: Trace) -> Failure | None:
    """What a compiled call rightly raised in eager, if that is what ended the script."""
    ending = eager.failure
    raised = (
        call.raised for call in eager.all(Call) if call.raised and call.raised.is_same_bug(ending)
    )
    return next((failure for failure in raised if not is_broken_program(failure)), None)


def script_frames(failure: Failure) -> list[Frame]:
    """The candidate's own, outermost first."""
    return [frame for frame in failure.frames if Path(frame.file).name == CANDIDATE]


def _failing_line(failure: Failure, source: str) -> list[str]:
    return [source.splitlines()[frame.line - 1].strip() for frame in script_frames(failure)[-1:]]
