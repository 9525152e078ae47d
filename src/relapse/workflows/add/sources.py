"""This module reads a report.

That is a stranger's text: nothing in it is run, and no author is taken from it.
"""

import json
import re
import textwrap
from dataclasses import dataclass
from importlib.util import decode_source
from itertools import pairwise, takewhile
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.token import Token

from relapse.model.errors import RelapseError
from relapse.model.parsing import parse
from relapse.storage.files import read_at_most
from relapse.workflows.shared.targets import MAX_SCRIPT_BYTES, parse_script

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
    def likeness_to_a_repro(self) -> tuple[bool, bool, bool]:
        """Says how much it looks like a whole repro."""
        return not self.trouble, "compile" in self.code, "import torch" in self.code


@dataclass(frozen=True)
class Report:
    blocks: tuple[Block, ...]
    title: str = ""
    number: int | None = None
    link: str = ""

    def block(self, number: int | None) -> Block:
        """Returns the block that was asked for, or else the first of the most promising."""
        if number is None:
            chosen = max(self.blocks, key=lambda block: block.likeness_to_a_repro)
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
    if (content := read_at_most(path, MAX_SCRIPT_BYTES)) is None:
        raise RelapseError(f"{path} is over the limit of 1 MiB. Save the code on its own.")
    if path.suffix == ".py":
        parse_script(path)
        return Report((Block(1, decode_source(content)),))
    try:
        text = content.decode("utf-8-sig")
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
                    raise RelapseError(f"In {path}, `{field}` has the wrong type. {advice}")
            comments = [c.get("body") for c in issue.get("comments") or () if isinstance(c, dict)]
            number, link = issue.get("number"), str(issue.get("url"))
            return Report(
                _blocks([body, *(comment for comment in comments if isinstance(comment, str))]),
                str(issue.get("title") or ""),
                number,
                link if _LINK.fullmatch(link) else "",
            )
    raise RelapseError(f"{path} has no `body`. {advice}")


def _tokens(text: str) -> list[Token]:
    """Parses Markdown's blocks. People also indent a fence, or put it right after `<details>`."""
    return MarkdownIt().disable(["code", "html_block", "inline"]).parse(text)


def _title(text: str) -> str:
    """Returns the first heading, unless code comes before it."""
    prose = takewhile(lambda token: token.type != "fence", _tokens(text))
    headings = (
        words.content.rpartition("\n")[2]
        for opening, words in pairwise(prose)
        # Dashes under a line are more often meant as a rule.
        if opening.type == "heading_open" and opening.level == 0 and opening.markup != "-"
    )
    title = re.sub(r" #\d+$", "", next(headings, ""))  # GitHub's page has the number there
    return "" if _STOCK_HEADING.fullmatch(title) else title


def _blocks(texts: list[str]) -> tuple[Block, ...]:
    fenced = (token.content for text in texts for token in _tokens(text) if token.type == "fence")
    return tuple(_block(number, code) for number, code in enumerate(fenced, 1))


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
    """Defuses control characters, which could hide code from the reader who is to approve it."""
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)
