"""Results files. docs/reference.md describes the format.

Where a folder NAME.d lies beside NAME.json, it stands for that file, and has one for each case.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from relapse.model import merging
from relapse.model.errors import RelapseError
from relapse.model.program import Subject
from relapse.model.results import Results, Run, gathered
from relapse.model.versions import Version
from relapse.storage.conversion import from_json, to_json
from relapse.storage.files import write_whole

SCHEMA = 1
MAX_BYTES = 256 * 2**20
CURRENT = Path("results", "current.json")  # a suite's own, from its root
_MOST_SHARDS = 10_000


@dataclass(frozen=True)
class _Document:
    schema: int
    subjects: tuple[Subject, ...]
    runs: tuple[Run, ...]


def folder_for(path: Path) -> Path | None:
    return next(
        (
            folder
            for folder in (path.parent / f"{path.stem}.d", path)
            if folder.suffix == ".d" and folder.is_dir()
        ),
        None,
    )


def exists(path: Path) -> bool:
    return path.is_file() or folder_for(path) is not None


def dumps(results: Results) -> str:
    """One line for each test, so that the file reads well in a diff."""

    def lines(items: list[Any]) -> str:
        return "[\n" + ",\n".join(json.dumps(item) for item in items) + "\n]"

    def run_text(run: Run) -> str:
        data = to_json(run)
        head = json.dumps({**data, "results": None})
        return head.replace('"results": null', f'"results": {lines(data["results"])}')

    subjects = lines(list(map(to_json, results.subjects.values())))
    runs = ",\n".join(map(run_text, results.runs))
    return f'{{"schema": {SCHEMA},\n"subjects": {subjects},\n"runs": [\n{runs}\n]}}\n'


def write(path: Path, results: Results, only: Subject | None = None) -> None:
    """`only` says that nothing else has changed, which spares a folder's other files."""
    folder = folder_for(path)
    if folder is None:
        write_whole(path, dumps(results))
        return
    files = {subject.id: file_for(subject, folder) for subject in results.subjects.values()}
    for file in () if only else {*folder.rglob("*.json")} - {*files.values()}:
        file.unlink()
    for file in [files[only.id]] if only else dict.fromkeys(files.values()):
        own = (tuple(r for r in run.results if files[r.subject] == file) for run in results.runs)
        runs = (
            replace(r, results=part, complete=True)
            for r, part in zip(results.runs, own, strict=True)
        )
        part = gathered(results.subjects, runs)
        with suppress(RelapseError):  # a file that is missing or damaged is written anew
            if _undated(_read_file(file)) == _undated(part):
                continue
        write_whole(file, dumps(part))


def file_for(subject: Subject, folder: Path) -> Path:
    name = subject.id.partition("::")[0] if subject.area else "scripts"
    return folder / f"{name}.json"


def _undated(results: Results) -> list[str]:
    """A case's file stays as it is when only other cases have run."""
    runs = (replace(run, date="") for run in results.runs)
    return sorted(dumps(Results(results.subjects, (run,))) for run in runs)


def read(path: Path) -> Results:
    folder = folder_for(path)
    if folder is None:
        return _read_file(path)
    return merging.merged([_read_file(file) for file in sorted(folder.rglob("*.json"))])


def _read_file(path: Path) -> Results:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise RelapseError(f"{path} is over the limit of 256 MiB. Split it by build.")
        data = json.loads(path.read_bytes())
    except OSError as error:
        raise RelapseError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except (ValueError, RecursionError) as error:
        raise RelapseError(
            f"{path} is cut short, or is not JSON ({error}). Run the tests again to replace it."
        ) from None
    match data:
        case {"schema": int(schema) | float(schema)} if schema > SCHEMA:
            raise RelapseError(
                f"{path} has format {schema}, and this Relapse reads up to {SCHEMA}. "
                "Upgrade Relapse."
            )
    try:
        document = from_json(data, _Document)
        if fault := next(_faults(document), None):
            raise ValueError(fault)
    except (ValueError, TypeError) as error:
        raise RelapseError(
            f"{path} is not a results file: {error}. Mend that, or make one with "
            "`pytest --relapse-json=FILE` or `relapse matrix`."
        ) from None
    return Results({subject.id: subject for subject in document.subjects}, document.runs)


def _faults(document: _Document) -> Iterator[str]:
    """Values that are of the right type, and still cannot be."""
    for n, subject in enumerate(document.subjects):
        if subject.area and {"", ".."} & {*subject.id.partition("::")[0].split("/")}:
            yield f"subjects[{n}].id is no case's name"  # it names a file in a folder of results
    known = {subject.id for subject in document.subjects}
    for n, run in enumerate(document.runs):
        try:
            Version.parse(run.machine.torch)
        except RelapseError:
            yield f"runs[{n}].machine.torch is no version of torch"
        if not re.match(r"\d{4}-\d\d-\d\d|$", run.date):  # runs are ordered by it, as text
            yield f"runs[{n}].date is not written like 2026-04-25"
        if run.shard and not 1 <= run.shard[0] <= run.shard[1] <= _MOST_SHARDS:
            yield f"runs[{n}].shard is not [I, N] with I from 1 to N"
        for m, result in enumerate(run.results):
            if result.subject not in known:
                yield f"runs[{n}].results[{m}].subject is none of the file's subjects"
