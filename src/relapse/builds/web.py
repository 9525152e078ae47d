"""Small requests to an index. uv fetches the wheels themselves."""

import functools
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
    import httpx

    for _ in range(_TRIES):
        try:
            response = _client().request(method, url)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            trouble = str(error) or type(error).__name__
            continue
        if response.is_success:
            return response
        if response.status_code in _MISSING:
            return None
        trouble = f"status {response.status_code}"
    raise CannotTell(
        f"No answer from {without_password(url)} ({trouble}). Check the address and the network."
    )


@functools.cache
def _client() -> "httpx.Client":
    import httpx  # here, since it would slow every command's start

    return httpx.Client(follow_redirects=True, timeout=30)
