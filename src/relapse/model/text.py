"""This module makes other people's text fit to show."""

import re

# These are the control characters but for tab and newline, the marks that reorder a line, and what
# UTF-8 cannot encode.
_UNFIT = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def counted(count: int, thing: str) -> str:
    """Returns a number with its noun, as in "1 graph" and "1,024 graphs"."""
    return f"{count:,} {thing}" if count == 1 else f"{count:,} {thing}s"


def plain(text: str) -> str:
    """Spells out, as Python does, each character that a terminal or a page would obey."""
    return _UNFIT.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))
