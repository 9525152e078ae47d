"""This module chooses how a user's files are kept from a run, and says when that spoils it."""

import errno
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from relapse.model.errors import CannotTell
from relapse.model.failure import Failure
from relapse.process import environment, journal
from relapse.process.tasks import Access, Ending, Incident, ProgramTask, Protection

_IN_PLACE = "--in-place lets it write for real"
# These are the errors that a private view can cause, and that a healthy program seldom meets.
_OF_A_VIEW = (errno.EROFS, errno.EXDEV, errno.EOVERFLOW, errno.EBUSY, errno.ESTALE)
_WRITTEN_FOR_US = ("TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR", "TORCH_TRACE")
_KEPT_BY_US = ("toolchain", "builds", "overlays")  # the last two keep their bytecode
_HUB_VARIABLES = (
    *("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_DATASETS_CACHE", "HF_XET_CACHE"),
    *("HF_MODULES_CACHE", "TRANSFORMERS_CACHE", "MODELSCOPE_CACHE", "KAGGLEHUB_CACHE"),
)


def best(in_place: bool, why_not: Mapping[Protection, str]) -> Protection:
    """Returns the first that has not been refused, or raises CannotTell."""
    if in_place:
        return Protection.UNWATCHED if Protection.IN_PLACE in why_not else Protection.IN_PLACE
    for protection in (Protection.PRIVATE_VIEW, Protection.REFUSAL):
        if protection not in why_not:
            return protection
    raise CannotTell(
        f"Nothing can protect your files here ({'; '.join(why_not.values())}), so the program "
        f"was not run. {_IN_PLACE}."
    )


def access_for(
    task: ProgramTask[Any],
    protection: Protection,
    *,
    env: Mapping[str, str],
    scratch: Path,
    folder: Path,
    layers: Path,
) -> Access:
    """Works out where a run may write for real, and which folders are the program's own.

    `env` is what the run gets besides our own environment, and `folder` is the run's own.
    """
    entry, variables = task.entry, {**os.environ, **env}
    homes: list[Path | str] = [
        Path.cwd(),
        entry.folder,
        Path(entry.path).parent if entry.path else "",
    ]
    working = [Path(home) for home in _real(*homes)]
    # The workspace that holds the run's folder is ours, even if the program was placed in it.
    own = [str(home) for home in working if home not in (Path("/dev/shm"), folder.resolve().parent)]
    # A folder that holds the user's work or home is no cache, whichever variable names it.
    precious = [*working, *map(Path, _real(variables.get("HOME", "")))]
    caches = [
        cache
        for cache in _real(*_caches(variables))
        if not any(place.is_relative_to(cache) for place in precious)
    ]
    ours = _real("/dev", "/proc", "/sys", scratch, *map(environment.cache_folder, _KEPT_BY_US))
    named = [Path(word.rpartition("=")[2]) for word in entry.arguments if "/" in word]
    return Access(
        protection=protection,
        layers=_real(layers)[0],
        passing=(*ours, *caches),
        own=tuple(own),
        likely=_real(variables.get("HOME", ""), "/tmp", "/var/tmp", *_folders_of(named)),
        outputs=_real(*task.outputs),
        written=entry.surroundings.written,
    )


def _real(*places: Path | str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(os.path.realpath(place) for place in places if place))


def _folders_of(paths: list[Path]) -> Iterator[Path]:
    for path in paths:
        with suppress(OSError, ValueError, StopIteration):
            yield next(place for place in (path, *path.parents) if place.is_dir())


def _caches(variables: Mapping[str, str]) -> list[Path]:
    """Returns the folders that runs share. Those that a first download would need are made."""
    home = Path(variables.get("HOME") or "/nonexistent")
    cache = Path(variables.get("XDG_CACHE_HOME") or home / ".cache")
    needed, others = [], [home / ".nv", cache / "modelscope", cache / "kagglehub"]
    for name in (*_WRITTEN_FOR_US, *_HUB_VARIABLES, "PYTHONPYCACHEPREFIX", "CUDA_CACHE_PATH"):
        if variables.get(name):
            folder = Path(variables[name]).expanduser().resolve()
            if _is_only_a_cache(folder, name):
                needed.append(folder)
            else:
                others += [
                    *folder.glob("models--*"),
                    *folder.glob("datasets--*"),
                    folder / ".locks",
                ]
    for variable, default in (("HF_HOME", "huggingface"), ("TORCH_HOME", "torch")):
        if chosen := variables.get(variable):  # which may hold much else, as /data does
            needed.append(Path(chosen, "hub").expanduser())
            parts = ("xet", "datasets", "modules", "assets")
            others += [Path(chosen, part).expanduser() for part in parts if variable == "HF_HOME"]
        else:
            needed.append(cache / default)
    for folder in needed:
        if home.is_dir() or not folder.is_relative_to(home):
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
    return [*needed, *others]


def _is_only_a_cache(folder: Path, variable: str) -> bool:
    """Says whether a folder that a variable names can be taken to hold nothing of the user's.

    People point a hub's variable at a whole data disk, and the others at /tmp.
    """
    if "cache" in folder.name.lower() or folder.name == "hub" or ".cache" in folder.parts:
        return True
    is_shared = len(folder.parts) <= 2 or folder == Path("/var/tmp")
    return not (is_shared or variable in _HUB_VARIABLES)


def objection(incident: Incident, why_not: Mapping[Protection, str]) -> CannotTell:
    """Puts an incident into words."""
    if incident.kind == "met":
        return CannotTell(
            f"This run met {incident.detail}, which an earlier run had changed under --in-place, "
            "so it proves nothing. Have the program start afresh each time, or leave out the flag."
        )
    if incident.kind == "broke":
        return CannotTell(f"Relapse could not follow the run's files ({incident.detail}).")
    if why := why_not.get(Protection.PRIVATE_VIEW):
        reason = f"a private copy of your files cannot be had here ({why})"
    else:
        reason = "Relapse's isolation cannot make a private copy of that place"
    return CannotTell(
        f"The program was kept from writing {incident.detail}, since {reason}. Nothing was "
        f"changed. {_IN_PLACE}."
    )


def refuse_spoilt(task: ProgramTask[Any], ending: Ending[Any], protection: Protection) -> None:
    """Raises CannotTell if the run ended in an error that comes from the way it was run."""
    records = journal.read(Path(file)) if (file := getattr(task, "journal", "")) else ()
    found = [ending.death, ending.answer, *(getattr(r, "failure", None) for r in records)]
    failures = [failure for failure in found if isinstance(failure, Failure)]
    said = [f"{failure.name}: {failure.message}" for failure in failures]
    lines = "\n".join([*said, ending.output] if failures else []).splitlines()

    def first_with(*errors: int) -> str:
        return next((line for line in lines for e in errors if os.strerror(e) in line), "")

    if protection is Protection.PRIVATE_VIEW and (line := first_with(*_OF_A_VIEW)):
        raise CannotTell(
            f"Relapse's isolation of your files may have caused this failure: {line.strip()}. "
            f"The program ran on a private copy of them; {_IN_PLACE}."
        )
    if task.entry.surroundings.written and (line := first_with(errno.EEXIST)):
        for record in journal.read(Path(task.entry.surroundings.written)):
            if isinstance(record, tuple) and Path(record[1]).name in line:
                raise objection(Incident("met", record[1]), {})
