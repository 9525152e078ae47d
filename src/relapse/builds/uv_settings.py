"""This module keeps the user's own settings of uv from changing which torch a build gets."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

INDEX_VARIABLES = (
    "UV_DEFAULT_INDEX",
    "UV_INDEX",
    "UV_INDEX_URL",
    "UV_EXTRA_INDEX_URL",
    "UV_FIND_LINKS",
    "UV_TORCH_BACKEND",
)
# These pin the user's own environment to its one torch, and to what that torch requires.
_PINS = ("UV_CONSTRAINT", "UV_BUILD_CONSTRAINT", "UV_OVERRIDE", "UV_EXCLUDE")
_BEFORE_ANY_FILE = ("UV_INDEX", "UV_EXTRA_INDEX_URL")  # uv asks these indexes first
_PATHS = ("UV_CACHE_DIR", "SSL_CERT_FILE", "SSL_CERT_DIR", "SSL_CLIENT_CERT", "NETRC")
_PLACES = ("UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_FIND_LINKS")
_NAMED = re.compile(r"(?:([\w.-]+)=)?(.*)")
# This is what comes before a place, in a line of a requirements file.
_LEAD = re.compile(r"(--index-url |--find-links |[^@]+@ *)(.+)")


@dataclass(frozen=True)
class UvRequest:
    """This is what a call of uv gets, besides its command."""

    variables: Mapping[str, str]
    flags: Sequence[str] = ()
    lines: Sequence[str] = ()  # a requirements file, for its standard input


def unpinned(variables: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in variables.items() if name not in _PINS}


def with_first(index: str, request: UvRequest, folder: Path) -> UvRequest:
    """Returns a request that asks `index` before any of the user's. It may write in `folder`.

    PyTorch's indexes answer 403 for a package that they lack. uv expects that of PyTorch's own
    host, but only a file can tell it that a mirror's 403 means "ask the next index" too. The
    user's files must still count, so uv is run in a folder in which it finds ours as well.
    """
    left_out = (*_BEFORE_ANY_FILE, "UV_TORCH_BACKEND")
    variables = {name: value for name, value in request.variables.items() if name not in left_out}
    others = [one for name in _BEFORE_ANY_FILE for one in request.variables.get(name, "").split()]
    flags = [*request.flags, "--index-strategy", "first-index"]
    if variables.get("UV_CONFIG_FILE"):  # uv then reads no other file
        flags += [f"--index={one}" for one in (index, *others)]
        return UvRequest(variables, flags, request.lines)

    file = folder / "uv.toml"
    file.write_text("\n".join(_tables(index, others)), encoding="utf-8")
    if variables.get("UV_NO_CONFIG", "").lower() in ("1", "true", "t", "yes", "y", "on"):
        return UvRequest(variables, [*flags, "--config-file", str(file)], request.lines)

    # In that folder, a relative path would mean something else.
    for name in filter(variables.get, _PATHS):
        variables[name] = str(Path(variables[name]).absolute())
    for name in filter(variables.get, _PLACES):
        variables[name] = ",".join(map(_anchored, variables[name].split(",")))
    lines = [
        found[1] + _anchored(found[2]) if (found := _LEAD.fullmatch(line)) else line
        for line in request.lines
    ]
    return UvRequest(variables, [*flags, "--directory", str(folder)], lines)


def _tables(first: str, others: Sequence[str]) -> Iterator[str]:
    yield f"[[index]]\nurl = {json.dumps(first)}\nignore-error-codes = [403]\n"
    for name, place in (_NAMED.findall(other)[0] for other in others):
        if "://" in (url := _anchored(place)):  # or else it names an index of the user's files
            # An index's name says which variables hold its login.
            yield f"[[index]]\nurl = {json.dumps(url)}\n" + (f'name = "{name}"\n' if name else "")


def _anchored(place: str) -> str:
    """Returns the address of a file or folder that is there, and anything else as it is."""
    return Path(place).absolute().as_uri() if place and os.path.lexists(place) else place
