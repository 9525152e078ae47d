"""This module finds pip's index and how pip reaches it, since uv does not look for them."""

import configparser
import netrc
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from relapse.model.errors import RelapseError


class Route(NamedTuple):
    certs: tuple[str, ...]  # certificates of authorities to trust, besides the usual ones
    client_cert: str | None
    trusted: tuple[str, ...]  # hosts whose certificates are not checked
    proxy: str | None


def settings() -> dict[str, str]:
    """Returns what `pip install` would go by. Later sources win, in pip's documented order."""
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
    """Returns pip's index as lines of a requirements file, where uv's settings outrank it."""
    pip = settings()
    if pip.get("no-index", "").lower() in ("1", "true", "yes", "on"):
        return ["--no-index", *(f"--find-links {at}" for at in pip.get("find-links", "").split())]
    return [f"--index-url {pip['index-url']}"] if "index-url" in pip else []


def route() -> Route:
    pip = settings()
    named = (pip.get("cert"), *map(os.environ.get, ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")))
    certs = tuple(dict.fromkeys(map(os.path.expanduser, filter(None, named))))
    own = str(Path(pip["client-cert"]).expanduser()) if "client-cert" in pip else None
    return Route(certs, own, tuple(pip.get("trusted-host", "").split()), pip.get("proxy"))


def route_to(url: str) -> Route:
    """Returns the way to reach one address.

    As for uv, the environment's proxies and NO_PROXY outrank pip's.
    """
    from urllib.request import getproxies, proxy_bypass  # here, since it is slow to import

    pips, parts, proxies = route(), urlsplit(url), getproxies()
    if parts.scheme == "http":  # a setting that is of no use here cannot be wrong here
        pips = pips._replace(certs=tuple(filter(os.path.exists, pips.certs)))
    proxy = proxies.get(parts.scheme) or proxies.get("all") or pips.proxy
    if not proxy or proxy_bypass(parts.netloc.rpartition("@")[2]):
        return pips._replace(proxy=None)
    return pips._replace(proxy=proxy if "://" in proxy else f"http://{proxy}")


def login(host: str) -> tuple[str, str] | None:
    """Returns the name and password that netrc has for a host.

    Like pip and uv, we pass over a netrc file that cannot be read.
    """
    file = Path(os.environ.get("NETRC") or "~/.netrc").expanduser()
    with suppress(OSError, UnicodeError, netrc.NetrcParseError):
        if found := netrc.netrc(file).authenticators(host):
            return found[0], found[2] or ""
    return None


def variables(scratch: Path) -> dict[str, str]:
    """Returns the environment, with pip's route under the names that uv reads."""
    pips = route()
    ours = {
        "SSL_CLIENT_CERT": pips.client_cert,
        "UV_INSECURE_HOST": " ".join(pips.trusted),
        "ALL_PROXY": pips.proxy,
    }
    found = {name: value for name, value in ours.items() if value} | dict(os.environ)
    for folder in filter(os.path.isdir, pips.certs):
        found.setdefault("SSL_CERT_DIR", folder)
    if files := set(filter(os.path.isfile, pips.certs)):  # uv takes one file
        files.update(filter(os.path.isfile, [found.get("SSL_CERT_FILE", "")]))
        found["SSL_CERT_FILE"] = str(joined := scratch / "authorities.pem")
        joined.write_bytes(b"\n".join(Path(file).read_bytes() for file in files))
    return found
