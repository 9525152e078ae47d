"""The one HTTP client, for an index and for GitHub. uv fetches the wheels themselves."""

import functools
from collections.abc import Mapping
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from relapse.model.errors import CannotTell

if TYPE_CHECKING:
    import httpx

_MISSING = (403, 404, 410)  # PyTorch's indexes answer 403 for what they do not have
_TRIES = 3


def is_remote(url: str) -> bool:
    return url.startswith(("http://", "https://"))


def without_password(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


def exists(url: str) -> bool:
    return request("HEAD", url) is not None


def request(method: str, url: str) -> "httpx.Response | None":
    """None if the server says that there is no such thing. CannotTell if it does not say."""
    response = send(method, url)
    if response.status_code in _MISSING:
        return None
    if not response.is_success:
        raise _no_answer(url, f"status {response.status_code}")
    return response


def send(method: str, url: str, headers: Mapping[str, str] | None = None) -> "httpx.Response":
    """Whatever the server answers. A lost connection or an error of its own is tried again."""
    import httpx  # here, since it would slow every command's start

    for left in reversed(range(_TRIES)):
        try:
            response = _client().request(method, url, headers=headers)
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
def _client() -> "httpx.Client":
    import httpx

    return httpx.Client(follow_redirects=True, timeout=30)
