"""This module is the one HTTP client, for an index and for GitHub. uv fetches the wheels."""

import functools
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from relapse.builds import pip_config
from relapse.model.errors import CannotTell, RelapseError

if TYPE_CHECKING:
    import httpx

OFFLINE = "RELAPSE_OFFLINE"
_MISSING = (403, 404, 410)  # PyTorch's indexes answer 403 for what they do not have
_TRIES = 3


class NeedsCredentials(RelapseError):
    def __init__(self, index: str) -> None:
        super().__init__(
            f"{without_password(index)} needs credentials, or refuses those it got (401). Put "
            "them in ~/.netrc, or in the index's address as https://NAME:PASSWORD@HOST/."
        )


def is_offline() -> bool:
    return os.environ.get(OFFLINE, "").lower() not in ("", "0", "false", "no", "off")


def go_offline() -> None:
    """Forbids the network. It sets a variable, so that this holds for pytest's workers too."""
    os.environ[OFFLINE] = "1"


def is_remote(url: str) -> bool:
    return url.startswith(("http://", "https://"))


def without_password(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


def with_password_of(index: str, url: str) -> str:
    """Returns `url` with the index's login, if both are on one server.

    As with pip, an index's login serves for all that is on its server, and for nothing else.
    """
    parts = urlsplit(url)
    if parts[:2] != urlsplit(without_password(index))[:2]:
        return url
    return parts._replace(netloc=urlsplit(index).netloc).geturl()


def exists(url: str) -> bool:
    return request("HEAD", url) is not None


def request(method: str, url: str) -> "httpx.Response | None":
    """Asks an index.

    It returns None if it says that there is no such thing. It raises CannotTell if it does not say.
    """
    url = with_password_of(pip_config.settings().get("index-url", ""), url)
    response = send(method, url, route=pip_config.route_to(url))
    if response.status_code in _MISSING:
        return None
    if response.status_code == 401:
        raise NeedsCredentials(url)
    if not response.is_success:
        raise _no_answer(url, f"status {response.status_code}")
    return response


def send(
    method: str,
    url: str,
    headers: Mapping[str, str] | None = None,
    route: pip_config.Route | None = None,
) -> "httpx.Response":
    """Returns whatever the server answers.

    A lost connection or an error of its own is tried again.
    """
    if is_offline():
        raise CannotTell(
            f"{without_password(url)} was not asked, because of --offline or {OFFLINE}."
        )
    import httpx  # here, since it would slow every command's start

    for left in reversed(range(_TRIES)):
        try:
            response = _client(route).request(method, url, headers=headers)
            if not response.is_server_error:
                break
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            if not left:
                raise _no_answer(url, str(error) or type(error).__name__) from None
    return response


def _no_answer(url: str, trouble: str) -> CannotTell:
    return CannotTell(
        f"No answer from {without_password(url)} ({trouble}). Check the address and the network."
    )


@functools.cache
def _client(route: pip_config.Route | None) -> "httpx.Client":
    import httpx

    if route is None:
        return httpx.Client(follow_redirects=True, timeout=30)

    def log_in(request: httpx.Request) -> None:
        """Adds netrc's login.

        It is a hook, since it must see each host that a redirect leads to.
        """
        if "Authorization" not in request.headers and (login := pip_config.login(request.url.host)):
            next(httpx.BasicAuth(*login).auth_flow(request))

    try:
        context = httpx.create_ssl_context()
        for cert in route.certs:
            context.load_verify_locations(**{"capath" if Path(cert).is_dir() else "cafile": cert})
        if route.client_cert:
            context.load_cert_chain(route.client_cert)
        trusting = {
            f"all://{host}": httpx.HTTPTransport(verify=False, proxy=route.proxy)
            for host in route.trusted
        }
        return httpx.Client(
            follow_redirects=True,
            timeout=30,
            verify=context,
            proxy=route.proxy,
            mounts=trusting,
            event_hooks={"request": [log_in]},
        )
    except (OSError, ValueError, ImportError, httpx.InvalidURL) as error:
        used = filter(None, (*route.certs, route.client_cert, without_password(route.proxy or "")))
        raise RelapseError(
            f"Cannot use the certificate or proxy that is set for pip, {' or '.join(used)}: "
            f"{error}. Mend that setting."
        ) from None
