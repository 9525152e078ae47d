"""This module parses Python from any thread."""

import ast
import threading
from os import PathLike

# Before 3.11.8 and 3.12.2, two threads inside `ast.parse` can end in a SystemError.
_ONE_AT_A_TIME = threading.RLock()


def parse(source: str | bytes, filename: str | PathLike[str] = "<unknown>") -> ast.Module:
    with _ONE_AT_A_TIME:
        return ast.parse(source, filename)
