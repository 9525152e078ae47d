"""This module finds a case by its number, an operator, a few words or a pasted error.

The page's search.js takes `PATTERNS` and `LIMITS` from here, and follows `search` step by step.
tests/support/answers.py has the answers that both must give.
"""

import functools
import itertools
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

# Each of these means the same to Python and to JavaScript.
PATTERNS = {
    "reference": r"(?:#|(?:issues|pull)/|\b(?:[Ii]ssue|[Bb]ug|PR|pr|[Pp]ull request|gh|GH)[ :-]*)"
    r"(\d{1,9})\b|^\W*(\d{1,9})\W*$",
    "address": r"https?://\S+|[\w.-]+/[\w.-]+(?=#\d)",
    # What Python and torch print around any error, and what differs from one run to the next.
    "boilerplate": "|".join(
        (
            r"Traceback \(most recent call last\):",
            r'File "[^"]*", line \d+,',
            r"backend='\w+' raised:",
            r"from user code:",
            r"Set TORCH(?:DYNAMO_VERBOSE|_LOGS)=\S+(?: and \S+)?(?: for more information)?",
            r"for the internal stack trace",
            r"\(please do this especially[^)]*\)",
            r"For even more developer context, set \S+",
            r"For more information, run with \S+",
            r"You can suppress this exception and fall back to eager by setting:",
            r"import torch\._dynamo torch\._dynamo\.config\.suppress_errors = True",
            r"CUDA kernel errors might be asynchronously reported .{0,80}? incorrect",
            r"For debugging consider passing \S+",
            r"Compile with \S+ to enable device-side assertions",
            r"0x\w+|\bstd::|(?:/[^\s/]+){2,}|<(?:address|path|name)>",
        )
    ),
    "error": r"\w(?:Error|Exception|Unsupported|Failed)\b ?:|\bUnsupported:|\bTraceback \(",
    "frame": r", line \d+, in ",
    # Of `torch.nn.LayerNorm` and `aten::cumsum.default`, only the name says anything.
    "overload": r"\b(aten(?:\.|::)\w+)\.\w+",
    "qualifier": r"\b(?:[A-Za-z_]\w*(?:\.|::))+(?=[A-Za-z_])",
    "word": r"[^\s!-/:-@\[-^`{-~]+",
    # Without these, `LayerNorm`, `layer_norm` and `native_layer_norm` are one term.
    "spelling": r"^native_|_|(?<=norm)\dd$|(?<=...)s$",
    "filler": r"^(?:.|\d+|an|the|of|in|on|to|is|it|my|and|or|for|with|when|why|doe|torch|pytorch"
    r"|compile|compiled|bug|issue|give|get|wrong|incorrect|after|before)$",
}
LIMITS = {
    "sure": 0.9,  # the share of one message's pairs of words that the other must have
    "near": 0.4,  # the share of pairs from which a case resembles the query
    "ofError": 0.6,  # the same for the share of an error's terms, by their rarity
    "ofWords": 0.2,  # and for that of any other query's
    "few": 4,  # more terms than this may all be in a case by chance
    "nearest": 5,  # how many that only resemble are given
}
_FIND = {name: re.compile(pattern, re.ASCII) for name, pattern in PATTERNS.items()}
_PART = re.compile(r"[A-Z]?[a-z0-9]+|[A-Z]+")


@dataclass(frozen=True)
class Clues:
    """Holds what one case can be found by."""

    numbers: tuple[int, ...]  # its own report first
    lines: tuple[str, ...]  # its title, and then each error's headline
    named: str  # the terms of its title and name, as `terms_in` gives them
    text: str  # all of its terms

    @functools.cached_property
    def pairs(self) -> list[set[str]]:
        return [_pairs(_words(line)) for line in self.lines]


@dataclass(frozen=True)
class Hit:
    index: int
    line: str  # the line of the case that the query is most like
    sure: bool


def search(query: str, clues: Sequence[Clues]) -> list[Hit]:
    """Returns the hits, the best first.

    A hit is sure if the query names its report, if the query and one of its messages have much the
    same words in the same order, or if it has each of a few terms. Where none is, a few that come
    near are given.
    """
    query = " ".join(query.split())
    is_error = bool(_FIND["error"].search(query))
    numbers = [] if is_error else numbers_in(query)  # an error's own links are not about it
    if reports := _reports(numbers, clues):
        return reports
    if numbers:
        query = _FIND["reference"].sub(" ", _FIND["address"].sub(" ", query))

    words = _words(query)
    pairs, needles = _pairs(words), _needles(words, clues)
    if _FIND["frame"].search(query):  # an error with no message is known as "TYPE in FUNCTION"
        pairs |= {f"{word} in" for word in words if word.endswith("error")}
    rarity = {
        needle: math.log((len(clues) + 2) / (sum(needle in one.text for one in clues) + 1))
        for needle in needles
    }

    def share_in(text: str) -> float:
        return sum(rarity[n] for n in needles if n in text) / (sum(rarity.values()) or 1)

    scored = []
    for index, one in enumerate(clues):
        likeness = [_likeness(line, pairs) for line in one.pairs]
        alike, had = max(likeness), share_in(one.text)
        alike = alike if alike >= LIMITS["near"] else 0
        is_few = 0 < len(needles) <= LIMITS["few"] and not is_error
        sure = alike >= LIMITS["sure"] or (is_few and all(n in one.text for n in needles))
        if sure or alike or had >= LIMITS["ofError" if is_error else "ofWords"]:
            line = one.lines[likeness.index(alike) if alike else 0]
            equal = max(len(line & pairs) / (len(line | pairs) or 1) for line in one.pairs)
            score = math.floor((2 * alike * (1 + equal) + had + share_in(one.named)) * 1e6 + 0.5)
            scored.append((score, Hit(index, line, sure)))
    hits = [hit for _, hit in sorted(scored, key=lambda pair: -pair[0])]
    return [hit for hit in hits if hit.sure] or hits[: int(LIMITS["nearest"])]


def numbers_in(text: str) -> list[int]:
    """Returns the reports that a text names, as "#1", "issue 1", an address or a number alone."""
    return [int(named or alone) for named, alone in _FIND["reference"].findall(text)]


def terms_in(texts: Iterable[str], *, joining: bool = False) -> str:
    """Returns each term that should find these texts, with a space on both sides.

    With `joining`, two words in a row make a term too, so that "layer norm" has `LayerNorm`.
    """
    found: list[str] = []
    for text in texts:
        words = _FIND["word"].findall(_FIND["boilerplate"].sub(" ", " ".join(text.split())))
        parts = [part for word in words for part in _PART.findall(word)]
        found += [*words, *parts, *(map("".join, itertools.pairwise(parts)) if joining else ())]
    return f" {' '.join(_terms(word.lower() for word in found))} "


def _reports(numbers: list[int], clues: Sequence[Clues]) -> list[Hit]:
    """Returns the cases that have one of these numbers, those whose own report it is first."""
    places = sorted(
        (min(found), index)
        for index, one in enumerate(clues)
        if (found := [one.numbers.index(n) for n in numbers if n in one.numbers])
    )
    return [Hit(index, clues[index].lines[0], sure=True) for _, index in places]


def _words(text: str) -> list[str]:
    text = _FIND["overload"].sub(r"\1", _FIND["boilerplate"].sub(" ", text))
    return _FIND["word"].findall(_FIND["qualifier"].sub("", text).lower())


def _terms(words: Iterable[str]) -> list[str]:
    terms = dict.fromkeys(_FIND["spelling"].sub("", word) for word in words)
    return [term for term in terms if term and not _FIND["filler"].search(term)]


def _needles(words: list[str], clues: Sequence[Clues]) -> list[str]:
    """Returns what to look for in a text: each term whole, or as a beginning if no case has it."""
    return [
        f" {term} "
        if len(term) < 3 or any(f" {term} " in one.text for one in clues)
        else f" {term}"
        for term in _terms(words)
    ]


def _pairs(words: list[str]) -> set[str]:
    """Returns each two words in a row. The digits are those of someone else's shapes."""
    kept = filter(None, (re.sub("[0-9]", "", word) for word in words))
    return set(map(" ".join, itertools.pairwise(kept)))


def _likeness(line: set[str], query: set[str]) -> float:
    """Returns how much of a line the query has, or how much of the query the line has.

    One pair in common says little, unless it is the whole line.
    """
    shared = len(line & query)
    if shared < min(2, len(line)) or not shared:
        return 0
    return shared / min(len(line), len(query))
