"""This module reads what earlier releases stored. No other module knows their formats.

The first release is commit b152805, and the second is 72e67fe. Both called themselves 0.1.0.
"""

import functools
import hashlib
import json
import platform
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from relapse.model.case import Case
from relapse.model.failure import scrub
from relapse.model.program import Program, Target
from relapse.model.results import Result, Results
from relapse.model.signatures import Mismatch, Raises
from relapse.storage.digests import digest_of, short_hash
from relapse.storage.own_files import own_files

Json = dict[str, Any]

# A line of a mismatch's message, as those releases worded it.
_DIFFERENCE = re.compile(
    r"^.*?: (?:(?P<count>\d+) of (?P<size>\d+) values differ, by up to (?P<largest>\S+); "
    r"at \[(?P<index>[\d, ]*)\]: )?eager (?P<expected>.*?), compiled (?P<actual>.*)$",
    re.MULTILINE,
)
# The fields of a case that its first digest covered.
_RUNNING = frozenset(
    {"controls", "function", "arguments", "rtol", "atol", "eager_raises", "accepts", "claims"}
    | {"preconditions", "graphless", "needs", "eager_broken", "flaky"}
)


def loads(content: bytes) -> Any:
    """Parses stored JSON, and gives each result and failure in it the keys of today."""
    return json.loads(content, object_hook=_with_todays_keys)


def _with_todays_keys(data: Json) -> Json:
    match data:
        case {"subject": _, "variant": str(name)}:  # the first release had these in the name alone
            return dict(zip(("device", "role"), name.split("-"), strict=False)) | data
        case {"kind": "mismatch", "where": str(where)} if "roles" not in data:
            roles = [role.strip() for role in where.split(",")]
            return {"roles": roles, "parts": len(roles)} | _told_in_prose(data) | data
    return data


def _told_in_prose(failure: Json) -> Json:
    lines = list(_DIFFERENCE.finditer(str(failure.get("message"))))
    if not lines or failure.get("name") == "raises":
        return {}
    first = lines[0]
    told = {"parts": len(lines), "expected": first["expected"], "actual": first["actual"]}
    if first["size"]:
        told |= {"count": int(first["count"]), "size": int(first["size"])}
        told |= {"largest": first["largest"], "index": json.loads(f"[{first['index']}]")}
    return told


def as_first_stored(result: Json) -> Json:
    """Leaves out of an old result what reading it added, so that saving it changes no line."""
    failure, judge = result.get("failure"), result.get("judge", 1)
    if not failure or judge > 2:
        return result
    added = {"roles", "parts", "count", "size", "largest"}
    if judge == 1:
        added |= {"expected", "actual", "index"}
    bare = {key: value for key, value in failure.items() if key not in added}
    restored = {key: value for key, value in _with_todays_keys(bare).items() if value != []}
    return result | {"failure": bare} if restored == failure else result


def with_todays_digests(results: Results, cases: Iterable[Case]) -> Results:
    """Replaces the first release's digests, where the case is still as that release ran it."""
    variants = {variant.id: variant for case in cases for variant in case.variants()}
    first = functools.cache(lambda test: _first_digest(variants[test].case))

    def renewed(result: Result) -> Result:
        if result.judge == 1 and result.id in variants and result.digest == first(result.id):
            return replace(result, digest=digest_of(Program.of(variants[result.id])))
        return result

    runs = (replace(run, results=tuple(map(renewed, run.results))) for run in results.runs)
    return replace(results, runs=tuple(runs))


def _first_digest(case: Case) -> str:
    declared = case.declared
    stated = (f.name for f in fields(declared) if getattr(declared, f.name) != f.default)
    running = {name: _as_printed(getattr(declared, name)) for name in stated if name in _RUNNING}
    compared = declared.deadline, declared.compares("stride"), declared.compares("aliasing")
    how = scrub(repr((running, compared))).encode()
    return hashlib.sha256(case.repro.read_bytes() + how).hexdigest()[:12]


class _Verbatim(str):
    """This stands in a key for the value whose repr it is."""

    __repr__ = str.__str__


def _as_printed(value: object) -> object:
    """Gives signatures the reprs that they had, since those went into digests and keys."""
    match value:
        case Raises(kind, pattern, inside, during):
            more = f", during={during!r}" if during else ""
            return _Verbatim(f"Raises(type={kind!r}, pattern={pattern!r}, inside={inside!r}{more})")
        case Mismatch(items, aspect, pattern) if not (value.has_fields or value.parts):
            return _Verbatim(f"Mismatch(items={items!r}, aspect={aspect!r}, pattern={pattern!r})")
        case tuple() | list():
            return type(value)(map(_as_printed, value))
    return value


def bisection_key(target: Target, options: Sequence[object], setting: Sequence[object]) -> str:
    """Names the folder in which both releases kept a bisection's answers.

    `options` are the attempts, limit, keep, device, match, rtol, atol and strides. `setting` has
    the sorted lists of --env, of --with and of the variables that bear on an answer.
    """
    entry = target.programs[0].entry
    if cases := target.cases:
        stated = [(_first_digest(case), _as_printed(case.declared.signatures)) for case in cases]
        content = repr(stated).encode()
    else:
        source = Path(entry.path).read_bytes() if entry.path else target.name.encode()
        content = source + repr(entry.arguments).encode()
    files = sorted(own_files(entry).items()) if entry.folder else []
    printed = _Verbatim(
        "Options(attempts={!r}, limit={!r}, keep={!r}, device={!r}, match={!r}, rtol={!r}, "
        "atol={!r}, strides={!r}, tuning=Tuning(compile={{}}, config={{}}))".format(*options)
    )
    place = ("0.1.0", sys.version, platform.node())
    return short_hash((hashlib.sha256(content).hexdigest()[:12], files, (printed, *setting), place))


def bisection_answer(data: Json, digests: list[str]) -> Json:
    """Brings one build's answer to schema 3. Schema 1 had no digests, so it is given `digests`."""
    if data["schema"] == 1:
        state = {"present": "shows the bug", "absent": "passes"}[data["answer"]]
        return {
            "schema": 3,
            "judge": 1,
            "digests": digests,
            "outcome": data | {"state": state},
            "machine": data["machine"],
            "measured": bool(data.get("rate")),
        }
    return data | {"schema": 3, "judge": 2} if data["schema"] == 2 else data


def hunt_record(data: Json) -> Json:
    """Brings a hunt's finding or progress to schema 2, which names its judge and its sources."""
    if data["schema"] != 1:
        return data
    sources = {"varying": "variations", "recombining": "mixtures", "sweeping": "sweeps"}
    data = data | {"schema": 2, "judge": 2}
    for counter in data.keys() & {"tries", "finds", "repeats"}:
        data[counter] = {sources.get(arm, arm): count for arm, count in data[counter].items()}
    for lead in data.get("waiting", ()):
        lead["arms"] = [sources.get(arm, arm) for arm in lead["arms"]]
    return data
