"""Makes other people's text fit to show."""

import re

# Controls but for tab and newline, the marks that reorder a line, and what UTF-8 cannot encode.
_UNFIT = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    """Spell out, as Python does, each character that a terminal or a page would obey."""
    return _UNFIT.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))
