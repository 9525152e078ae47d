"""The index that pip is set up to use, which uv does not look for."""

import configparser
import os
import sys
from pathlib import Path

from relapse.model.errors import RelapseError


def settings() -> dict[str, str]:
    """What `pip install` would go by. Later sources win, in pip's documented order."""
    named = os.environ.get("PIP_CONFIG_FILE")
    system = (os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(os.pathsep)
    own = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    files = [*(Path(folder, "pip/pip.conf") for folder in system), Path("/etc/pip.conf")]
    if not (named and Path(named).exists()):
        files += [Path.home() / ".pip/pip.conf", own / "pip/pip.conf"]
    files += [Path(sys.prefix, "pip.conf"), *([Path(named)] if named else [])]

    parser = configparser.RawConfigParser()
    try:
        parser.read([] if named == os.devnull else files, encoding="utf-8-sig")
    except (configparser.Error, UnicodeError) as error:
        raise RelapseError(f"pip's configuration does not parse: {error}. Mend that.") from None
    found = [
        item for name in ("global", "install") if name in parser for item in parser.items(name)
    ]
    found += [(name[4:], value) for name, value in os.environ.items() if name.startswith("PIP_")]
    return {name.lower().replace("_", "-"): value for name, value in found if value}


def index_lines() -> list[str]:
    """pip's default index, as lines of a requirements file, where uv's own settings outrank it."""
    pip = settings()
    if pip.get("no-index", "").lower() in ("1", "true", "yes", "on"):
        return ["--no-index", *(f"--find-links {at}" for at in pip.get("find-links", "").split())]
    return [f"--index-url {pip['index-url']}"] if "index-url" in pip else []


def variables() -> dict[str, str]:
    """What pip needs to reach its index, under the names that uv reads."""
    pip = settings()
    names = {"cert": "SSL_CERT_FILE", "trusted-host": "UV_INSECURE_HOST", "proxy": "ALL_PROXY"}
    return {ours: pip[its].strip().replace("\n", " ") for its, ours in names.items() if its in pip}
