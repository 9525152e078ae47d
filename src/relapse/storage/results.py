"""Results files. docs/reference.md describes the format.

Where a folder NAME.d lies beside NAME.json, it stands for that file, and has one for each case.
"""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from relapse.model import merging
from relapse.model.errors import RelapseError
from relapse.model.program import Subject
from relapse.model.results import Results, Run, gathered
from relapse.storage.conversion import from_json, to_json
from relapse.storage.files import write_whole

SCHEMA = 1
MAX_BYTES = 256 * 2**20
CURRENT = Path("results", "current.json")  # a suite's own, from its root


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


def write(path: Path, results: Results) -> None:
    folder = folder_for(path)
    if folder is None:
        write_whole(path, dumps(results))
        return
    files = {subject.id: file_for(subject, folder) for subject in results.subjects.values()}
    for file in {*folder.rglob("*.json")} - {*files.values()}:
        file.unlink()
    for file in dict.fromkeys(files.values()):
        own = (tuple(r for r in run.results if files[r.subject] == file) for run in results.runs)
        runs = (
            replace(r, results=part, complete=True)
            for r, part in zip(results.runs, own, strict=True)
        )
        part = gathered(results.subjects, runs)
        if not file.exists() or _undated(_read_file(file)) != _undated(part):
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
        subjects = {subject.id: subject for subject in from_json(data["subjects"], list[Subject])}
        runs = from_json(data["runs"], tuple[Run, ...])
        for result in (result for run in runs for result in run.results):
            if result.subject not in subjects:
                raise ValueError(f"{result.id} is no test of any subject in it")
        return Results(subjects, runs)
    except Exception as error:
        if isinstance(error, RelapseError):
            raise
        raise RelapseError(
            f"{path} is not a results file ({type(error).__name__}: {error}). "
            "Make one with `pytest --relapse-json=FILE` or `relapse matrix`."
        ) from None
