"""Results files. docs/reference.md describes the format."""

import errno
import json
import os
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from relapse.model.errors import RelapseError
from relapse.model.failure import Failure, scrub
from relapse.model.machine import Gpu, Machine
from relapse.model.results import Result, Results, Run, Subject
from relapse.model.verdict import Verdict

SCHEMA = 1
MAX_BYTES = 256 * 2**20
# An abridged message is within the limit, so storing it again leaves it as it is.
_MESSAGE_LIMIT, _KEPT_END, _KEPT_HEADLINE = 2000, 750, 400
_GAP = "\n[...]\n"


def failure_to_json(failure: Failure) -> dict[str, Any]:
    """Without the traceback, paths and addresses, so that the same failure is stored the same."""
    message = scrub(failure.message)
    if len(message) > _MESSAGE_LIMIT:
        message = message[:_KEPT_END] + _GAP + message[-_KEPT_END:]
        if failure.name == "CppCompileError":  # its one telling line is somewhere in the middle
            message = f"{scrub(failure.headline)[:_KEPT_HEADLINE]}\n{message}"
    return _stated({**asdict(failure), "message": message, "traceback": ""})


def is_abridged(failure: Failure) -> bool:
    """Did storing it take out something that a signature might look for?"""
    return any(mark in failure.message for mark in (_GAP, "<address>", "<path>", "<name>"))


def failure_from_json(data: Mapping[str, Any]) -> Failure:
    return Failure(**{**data, "wrappers": tuple(data.get("wrappers", ()))})


def result_to_json(result: Result) -> dict[str, Any]:
    failure = result.failure and failure_to_json(result.failure)
    return _stated({**vars(result), "verdict": result.verdict.value, "failure": failure})


def result_from_json(data: Mapping[str, Any]) -> Result:
    failure = failure_from_json(data["failure"]) if "failure" in data else None
    return Result(**{**data, "verdict": Verdict(data["verdict"]), "failure": failure})


def machine_from_json(data: Mapping[str, Any]) -> Machine:
    return Machine(**{**data, "gpu": data.get("gpu") and Gpu(**data["gpu"])})


def _stated(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


def dumps(results: Results) -> str:
    """One line for each test, so that the file reads well in a diff."""

    def lines(items: list[Any]) -> str:
        return "[\n" + ",\n".join(json.dumps(item) for item in items) + "\n]"

    def run_text(run: Run) -> str:
        head = json.dumps(
            {**vars(run), "machine": asdict(run.machine), "env": dict(run.env), "results": None}
        )
        return head.replace(
            '"results": null', f'"results": {lines(list(map(result_to_json, run.results)))}'
        )

    subjects = lines([_stated(asdict(subject)) for subject in results.subjects.values()])
    runs = ",\n".join(map(run_text, results.runs))
    return f'{{"schema": {SCHEMA},\n"subjects": {subjects},\n"runs": [\n{runs}\n]}}\n'


def write(path: Path, results: Results) -> None:
    write_whole(path, dumps(results))


def write_whole(path: Path, text: str) -> None:
    """Replace a file in one step, so that a kill or a full disk leaves the old one."""
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_text(text, encoding="utf-8", errors="replace")
        partial.replace(path)
    except OSError as error:
        step = "Free some space, or choose" if error.errno == errno.ENOSPC else "Choose"
        raise RelapseError(
            f"Cannot write {path}: {error.strerror}. {step} another place."
        ) from None
    finally:
        if os.path.lexists(partial):
            partial.unlink()


def read(path: Path) -> Results:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise RelapseError(f"{path} is over the limit of 256 MiB. Split it by build.")
        data = json.loads(path.read_bytes())
    except OSError as error:
        raise RelapseError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except ValueError as error:
        raise RelapseError(
            f"{path} is cut short, or is not JSON ({error}). Run the tests again to replace it."
        ) from None
    try:
        if data["schema"] > SCHEMA:
            raise RelapseError(
                f"{path} has format {data['schema']}, and this Relapse reads up to {SCHEMA}. "
                "Upgrade Relapse."
            )
        subjects = {subject["id"]: Subject(**subject) for subject in data["subjects"]}
        return Results(subjects, tuple(_run_from_json(run, subjects) for run in data["runs"]))
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise RelapseError(
            f"{path} is not a results file ({type(error).__name__}: {error}). "
            "Make one with `pytest --relapse-json=FILE` or `relapse matrix`."
        ) from None


def _run_from_json(data: Mapping[str, Any], subjects: Mapping[str, Subject]) -> Run:
    parsed = {
        "machine": machine_from_json(data["machine"]),
        "results": tuple(map(result_from_json, data["results"])),
        "shard": tuple(data["shard"]) if data.get("shard") else None,
    }
    run = Run(**{**data, **parsed})
    for result in run.results:
        if result.subject not in subjects or "-" not in result.variant:
            raise ValueError(f"{result.id} is no test of any subject in it")
    return run
