"""This module lets a command work on a slice of a big model, where that shows its bug."""

from dataclasses import replace
from pathlib import Path

from relapse.judge.options import Options
from relapse.model.failure import Failure
from relapse.source.layout import count_lines

_BIG = 30  # operators in one graph; a smaller program is quicker to work on as it is
_LONGEST = 60  # lines; a longer script has most of its graph, and is no quicker than the model


def options_for(options: Options, file: Path) -> Options:
    """Returns options under which a judgement leaves a slice of a big faulty graph in `file`."""
    return replace(options, save_repro=file, saves_from=_BIG)


def is_worth_trying(file: Path, failure: Failure | None) -> bool:
    """Says whether a slice was saved that is short, and may stand for this failure."""
    if not (failure and failure.kind == "mismatch" and file.exists()):
        return False
    return count_lines(file.read_text(encoding="utf-8")) <= _LONGEST
