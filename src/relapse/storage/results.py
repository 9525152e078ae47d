"""This module reads and writes results files. docs/reference.md describes the format.

Where a folder NAME.d lies beside NAME.json, it stands for that file, and has one for each case.
"""

import json
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from relapse.model.errors import RelapseError
from relapse.model.program import Subject
from relapse.model.results import Results, Run, gathered
from relapse.model.versions import Version
from relapse.storage import merging, migrate
from relapse.storage.abridging import to_json
from relapse.storage.conversion import from_json
from relapse.storage.files import is_stream, read_at_most, set_aside, write_whole

SCHEMA = 1
MAX_BYTES = 256 * 2**20
CURRENT = Path("results", "current.json")  # where a suite keeps its own, from its root
_MOST_SHARDS = 10_000


@dataclass(frozen=True)
class _Document:
    schema: int
    subjects: tuple[Subject, ...]
    runs: tuple[Run, ...]


def folder_for(path: Path) -> Path | None:
    """Returns the folder NAME.d that stands for this file, if there is one."""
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
    """Returns JSON with one line for each test, so that the file reads well in a diff."""

    def lines(items: list[Any]) -> str:
        return "[\n" + ",\n".join(json.dumps(item) for item in items) + "\n]"

    def run_text(run: Run) -> str:
        data = to_json(run)
        head = json.dumps({**data, "results": None})
        tests = lines(list(map(migrate.as_first_stored, data["results"])))
        return head.replace('"results": null', f'"results": {tests}')

    subjects = lines(list(map(to_json, results.subjects.values())))
    runs = ",\n".join(map(run_text, results.runs))
    return f'{{"schema": {SCHEMA},\n"subjects": {subjects},\n"runs": [\n{runs}\n]}}\n'


def write(path: Path, results: Results, only: Subject | None = None) -> list[Path]:
    """Replaces a file's results, or in a folder those of the subjects that `results` has.

    `only` says that nothing else has changed, which spares a folder's other files. Returns the
    copies that it kept of files in the way.
    """
    folder = folder_for(path)
    if folder is None:
        write_whole(path, dumps(results))
        return []
    return _update_folder(folder, results, only, lambda _, new: new)


def add(path: Path, results: Results) -> list[Path]:
    """Stores `results`, and keeps every stored result that they do not supersede.

    Returns the copies that it kept of files in the way.
    """
    if folder := folder_for(path):
        return _update_folder(folder, results, None, merging.added)
    if is_stream(path):
        return write(path, results)
    old, kept = _read_or_set_aside(path)
    if old.runs and not merging.repeats_whole(old, results):
        results = merging.added(old, results)
    write_whole(path, dumps(results))
    return kept


def forget(path: Path, subjects: Collection[Subject]) -> None:
    """Deletes from a folder the files that hold results of these subjects, and nothing else."""
    if folder := folder_for(path):
        gone = {subject.id for subject in subjects}
        for file in {file_for(subject, folder) for subject in subjects}:
            with suppress(RelapseError):
                if _read_file(file).subjects.keys() <= gone:
                    file.unlink()


def refuse_to_replace(path: Path) -> None:
    """Raises an error if `path`, which is to get a page, holds results."""
    if is_stream(path):
        return
    try:
        _read_file(path)
    except RelapseError:
        return
    raise RelapseError(f"The report would replace the results in {path}. Name another file.")


def _update_folder(
    folder: Path,
    results: Results,
    only: Subject | None,
    combine: Callable[[Results, Results], Results],
) -> list[Path]:
    files = {subject.id: file_for(subject, folder) for subject in results.subjects.values()}
    kept = []
    for file in [files[only.id]] if only else dict.fromkeys(files.values()):
        own = (tuple(r for r in run.results if files[r.subject] == file) for run in results.runs)
        runs = (
            replace(r, results=part, complete=True)
            for r, part in zip(results.runs, own, strict=True)
        )
        old, copies = _read_or_set_aside(file)
        kept += copies
        new = combine(old, gathered(results.subjects, runs))
        if _undated(old) != _undated(new):
            write_whole(file, dumps(new))
    return kept


def _read_or_set_aside(file: Path) -> tuple[Results, list[Path]]:
    """Reads the results that `file` holds. If it holds anything else, it keeps a copy of it."""
    if not file.is_file() or not file.stat().st_size:
        return Results(), []
    try:
        return _read_file(file), []
    except RelapseError:
        return Results(), [set_aside(file)]


def file_for(subject: Subject, folder: Path) -> Path:
    name = subject.area_and_name if subject.area else "scripts"
    return folder / f"{name}.json"


def _undated(results: Results) -> list[str]:
    """Returns the runs without their dates, so that a case's file stays as it is when only other
    cases have run.
    """
    runs = (replace(run, date="") for run in results.runs)
    return sorted(dumps(Results(results.subjects, (run,))) for run in runs)


def read(path: Path) -> Results:
    folder = folder_for(path)
    if folder is None:
        return _read_file(path)
    parts = []
    for file in sorted(filter(Path.is_file, folder.rglob("*.json"))):
        data = _parsed(file)
        if isinstance(data, dict) and data.keys() & {"subjects", "runs"}:  # else it is the user's
            parts.append(_results_in(data, file))
    return merging.merged(parts)


def _read_file(path: Path) -> Results:
    return _results_in(_parsed(path), path)


def _parsed(path: Path) -> Any:
    try:
        if (content := read_at_most(path, MAX_BYTES)) is None:
            raise RelapseError(f"{path} is over the limit of 256 MiB. Split it by build.")
        return migrate.loads(content)
    except OSError as error:
        raise RelapseError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except (ValueError, RecursionError) as error:
        raise RelapseError(
            f"{path} is cut short, or is not JSON ({error}). Run the tests again to replace it."
        ) from None


def _results_in(data: Any, path: Path) -> Results:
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
    """Yields a complaint for each value that is of the right type, and still cannot be."""
    for n, subject in enumerate(document.subjects):
        if subject.area and {"", ".."} & {*subject.area_and_name.split("/")}:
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
