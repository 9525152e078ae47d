"""What makes a candidate's failure the same bug as the script's."""

import ast
import re
from dataclasses import dataclass, replace

from relapse.model.failure import Failure
from relapse.model.finding import Finding
from relapse.workflows.minimize.passes.deleting import is_check
from relapse.workflows.minimize.program import Edit, Program

CANDIDATE = "candidate.py"  # the file that every candidate is run from

_FRAME = re.compile(rf'File "[^"]*/{re.escape(CANDIDATE)}", line (\d+), in (\S+)')
_EVENT = re.compile(r"(call \d+ of .+?|backward pass \d+)(?:,|:| raises) ")
_NOT_FINITE = re.compile(r"eager (-?inf|nan), ")
_VARIABLE = re.compile(r"\b[LG]\['\w+'\](\.\w+|\['?\w+'?\])*")  # as Dynamo's messages name one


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
        program = Program(source)
        checks = {ast.unparse(s) for s in program.every(ast.stmt) if is_check(s)}
        return cls(failure, tuple(line for line in lines if line in checks))

    def could_show_in(self, source: str) -> bool:
        return set(self.checks) <= {line.strip() for line in source.splitlines()}

    def is_like(self, failure: Failure | None) -> bool:
        return failure is not None and _signature(failure) == _signature(self.failure)

    def is_shown_by(self, failure: Failure | None, source: str) -> bool:
        if failure is None or not self.is_like(failure):
            return False
        # A division by zero that shrinking brought in would make a poor report.
        if _NOT_FINITE.search(failure.message) and not _NOT_FINITE.search(self.failure.message):
            return False
        return not self.checks or set(_failing_line(failure, source)) <= set(self.checks)

    def allows(self, program: Program, edit: Edit) -> bool:
        """A check must go on asking what it asked, so nothing is rewritten on the way to it."""

        def weighs_results(node: ast.expr) -> bool:
            statement = program.statement_of(node)
            afterwards = program.surveyed and not program.runs(statement, until=0)
            return afterwards and not (program.is_compiled(node) or program.holds_site(statement))

        rewritten = (node for node in edit.swaps if isinstance(node, ast.expr))
        return not (self.checks and any(map(weighs_results, rewritten)))


def _signature(failure: Failure) -> tuple[str, ...]:
    """`Failure.identity`, blind to what reducing changes and sharper where it can afford to be."""
    if failure.kind == "mismatch":  # an argument may become a global, and the other way round
        return replace(failure, where=failure.where.replace("state", "input")).identity
    identity = replace(failure, message=_VARIABLE.sub("a variable", failure.message)).identity
    return (*identity, failure.where) if failure.wrappers else identity


def script_frames(failure: Failure) -> list[tuple[int, str]]:
    """The line and function of each of the candidate's own frames, outermost first."""
    last = failure.traceback.rpartition("Traceback (most")[2]
    return [(int(line), function) for line, function in _FRAME.findall(last)]


def _failing_line(failure: Failure, source: str) -> list[str]:
    return [source.splitlines()[line - 1].strip() for line, _ in script_frames(failure)[-1:]]


def site_index(program: Program, finding: Finding) -> int | None:
    """Which of the program's compiled calls and backward passes the finding blames, if it says."""
    failure = finding.failure
    named = _EVENT.match(
        failure.message if failure and failure.kind == "mismatch" else finding.reason
    )
    labels = [site.label for site in program.sites]
    return labels.index(named[1]) if named and named[1] in labels else None
