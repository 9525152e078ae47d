"""Read a report. It is a stranger's text: nothing in it is run, and no author is taken from it."""

import json
import re
import textwrap
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import decode_source
from itertools import takewhile
from pathlib import Path

from relapse.model.errors import RelapseError
from relapse.model.parsing import parse
from relapse.workflows.targets import MAX_SCRIPT_BYTES, parse_script

# A fence may stand in a quotation or a list, or both.
_FENCE = re.compile(r"(?P<lead>(?:[ \t>]|[-*+] |\d+[.)] )*)(?P<fence>`{3,}|~{3,})[^`]*")
_HEADING = re.compile(r"^ {0,3}#{1,6}[ \t](.+)|^(.+)\n {0,3}={2,}[ \t]*$", re.MULTILINE)
# The headings of an issue form, which every report has.
_STOCK_HEADING = re.compile(
    r"(\W|\b(a|the|to|how|of|bug|issue|problem|report|describe|description|summary|steps|minimal"
    r"|repro\w*|example|code|error|logs|versions?|environment|expected|behaviou?r)\b)*",
    re.IGNORECASE,
)
_PROMPT = re.compile(r"^(?:>>>|\.\.\.)(?: (.*))?$", re.MULTILINE)
_LINK = re.compile(r"https://[\w.-]+(/[\w.-]+)+/\d+")


@dataclass(frozen=True)
class Block:
    number: int  # from 1, counting every block of the report
    code: str
    trouble: str = ""  # why it is no Python

    @property
    def promise(self) -> tuple[bool, bool, bool]:
        """How much it looks like a whole repro."""
        return not self.trouble, "compile" in self.code, "import torch" in self.code


@dataclass(frozen=True)
class Report:
    blocks: tuple[Block, ...]
    title: str = ""
    number: int | None = None
    link: str = ""

    def block(self, number: int | None) -> Block:
        """The one asked for, or else the first of the most promising."""
        if number is None:
            chosen = max(self.blocks, key=lambda block: block.promise)
        elif number <= len(self.blocks):
            chosen = self.blocks[number - 1]
        else:
            raise RelapseError(f"There is no code block {number}: the last is {len(self.blocks)}.")
        if chosen.trouble:
            raise RelapseError(
                f"Code block {chosen.number} does not parse as Python: {chosen.trouble}. "
                "Mend it, or choose another with --block."
            )
        return chosen


def read(path: Path) -> Report:
    if path.stat().st_size > MAX_SCRIPT_BYTES:
        raise RelapseError(f"{path} is over the limit of 1 MiB. Save the code on its own.")
    if path.suffix == ".py":
        parse_script(path)
        return Report((Block(1, decode_source(path.read_bytes())),))
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise RelapseError(f"{path} is not UTF-8 text. Save it as that.") from None
    is_json = path.suffix == ".json" or text.lstrip().startswith("{")
    report = _from_gh(path, text) if is_json else Report(_blocks([text]), _title(text))
    if not report.blocks:
        raise RelapseError(
            f"{path} has no fenced code block. Put the script in one, or save it as a .py file."
        )
    return report


def _from_gh(path: Path, text: str) -> Report:
    advice = "Save it with `gh issue view N --json number,title,url,body,comments`."
    try:
        issue = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise RelapseError(f"{path} is not JSON: {error}. {advice}") from None
    match issue:
        case {"body": str(body)}:
            for field, kind in (("number", int), ("comments", list)):
                if not isinstance(issue.get(field), kind | None):
                    raise RelapseError(f"In {path}, `{field}` is no {kind.__name__}. {advice}")
            comments = [c.get("body") for c in issue.get("comments") or () if isinstance(c, dict)]
            number, link = issue.get("number"), str(issue.get("url"))
            return Report(
                _blocks([body, *(comment for comment in comments if isinstance(comment, str))]),
                str(issue.get("title") or ""),
                number,
                link if _LINK.fullmatch(link) else "",
            )
    raise RelapseError(f"{path} has no `body`. {advice}")


def _title(text: str) -> str:
    """The first heading, unless code comes before it: there a `#` starts a comment."""
    prose = "\n".join(takewhile(lambda line: not _FENCE.fullmatch(line), _lines(text)))
    found = _HEADING.search(prose)
    # GitHub's page has the number after the title.
    title = re.sub(r" #+\d*$", "", (found[1] or found[2]).strip()) if found else ""
    return "" if _STOCK_HEADING.fullmatch(title) else title


def _lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").split("\n")


def _blocks(texts: list[str]) -> tuple[Block, ...]:
    fenced = (code for text in texts for code in _fenced(text))
    return tuple(_block(number, code) for number, code in enumerate(fenced, 1))


def _fenced(text: str) -> Iterator[str]:
    """A block ends at its closing fence, or with the quotation that it stands in."""
    lines = deque(_lines(text))
    while lines:
        if opening := _FENCE.fullmatch(lines.popleft()):
            quoted = re.compile(r"[ \t]*> ?" * opening["lead"].count(">"))
            code = []
            while lines and (marks := quoted.match(lines[0])):
                line = lines.popleft()[marks.end() :]
                if line.strip().startswith(opening["fence"]) and not line.strip("`~ \t"):
                    break
                code.append(f"{line}\n")
            yield "".join(code)


def _block(number: int, text: str) -> Block:
    code = textwrap.dedent(text)
    if code.lstrip().startswith(">>>"):
        code = "\n".join(_PROMPT.findall(code)) + "\n"
    try:
        parse(code.encode(), "the block")
    except (SyntaxError, ValueError) as error:
        return Block(number, code, str(error))
    return Block(number, code)


def printable(text: str) -> str:
    """Control characters could hide a line of code from the reader who is to approve it."""
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)
