"""Describes one change to a program: to its source, or to how it is compiled."""

import ast
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

from relapse.model.settings import Settings
from relapse.source import syntax, writer
from relapse.source.candidate import Candidate, Edit, source_of


@dataclass(frozen=True)
class Variation:
    kind: str  # "dtype", "size", "dynamic", ...
    words: str  # "bfloat16 in place of float32"
    edits: Sequence[Edit] = ()
    _: KW_ONLY
    name: str = ""  # the new state as an identifier, such as "size_17", where it has one
    helper: str = ""  # a function that the edits call
    settings: Settings = Settings()

    def applied_to(self, program: Candidate) -> str | None:
        """Returns the changed source, or None if that is no Python."""
        tree = program.edited(self.edits)
        writer.define(tree, self.helper)
        return source_of(tree)


def swapping(node: ast.AST, text: str) -> Edit:
    return Edit({node: syntax.expression(text)})


def quoted(node: ast.AST) -> str:
    text = ast.unparse(node)
    return f"`{text if len(text) <= 50 else text[:47] + '...'}`"
