"""The digests and keys of the first release, by which what it stored is still found."""

import hashlib
from dataclasses import fields
from pathlib import Path

from relapse.model.case import Regression
from relapse.model.failure import scrub
from relapse.model.program import Target

_RUNNING = frozenset(
    {"controls", "function", "arguments", "rtol", "atol", "eager_raises", "accepts", "claims"}
    | {"preconditions", "graphless", "needs", "eager_broken", "flaky"}
)
OPTIONS = (
    "Options(attempts={0.attempts!r}, limit={0.limit!r}, keep={0.keep!r}, device={0.device!r}, "
    "match={0.match!r}, rtol={1.rtol!r}, atol={1.atol!r}, strides={1.strides!r}, "
    "tuning=Tuning(compile={{}}, config={{}}))"
)


def case_digest(repro: bytes, declared: Regression) -> str:
    stated = (f.name for f in fields(declared) if getattr(declared, f.name) != f.default)
    running = {name: getattr(declared, name) for name in stated if name in _RUNNING}
    compared = declared.deadline, declared.compares("stride"), declared.compares("aliasing")
    return hashlib.sha256(repro + scrub(repr((running, compared))).encode()).hexdigest()[:12]


def target_digest(target: Target) -> str:
    entry = target.programs[0].entry
    if cases := target.cases:
        content = repr([(case.digest, case.declared.signatures) for case in cases]).encode()
    else:
        source = Path(entry.path).read_bytes() if entry.path else target.name.encode()
        content = source + repr(entry.arguments).encode()
    return hashlib.sha256(content).hexdigest()[:12]


class Verbatim(str):
    """Text that stands in a key for the value whose repr it is."""

    __repr__ = str.__str__
