"""Read from PyTorch's repository on GitHub. Nothing is ever posted."""

import os
from datetime import datetime, timezone
from typing import TYPE_CHECKING, Any

from relapse.builds import web
from relapse.model.errors import CannotTell, RelapseError

if TYPE_CHECKING:
    import httpx

REPOSITORY = "pytorch/pytorch"


class NotFound(RelapseError):
    pass


def page_url(path: str) -> str:
    """GitHub Actions sets the same variables, so this serves GitHub Enterprise too."""
    server = os.environ.get("GITHUB_SERVER_URL") or "https://github.com"
    return f"{server.rstrip('/')}/{REPOSITORY}/{path}"


def download(path: str) -> bytes:
    return _get(page_url(path), {}).content


def api(path: str) -> Any:
    server = os.environ.get("GITHUB_API_URL") or "https://api.github.com"
    headers = {"Accept": "application/vnd.github+json"}
    if token := os.environ.get("GITHUB_TOKEN"):
        headers["Authorization"] = f"Bearer {token}"
    response = _get(f"{server.rstrip('/')}/repos/{REPOSITORY}/{path}", headers)
    try:
        return response.json()
    except ValueError:
        raise CannotTell(f"{response.url} did not answer with JSON. Check the proxy.") from None


def _get(url: str, headers: dict[str, str]) -> "httpx.Response":
    response = web.send("GET", url, headers)
    status = response.status_code
    if response.is_success:
        return response
    if status == 404:
        raise NotFound(f"{url} does not exist (404).")
    if status == 401:
        raise RelapseError("GitHub refuses the token in GITHUB_TOKEN. Renew it, or unset it.")
    spent = response.headers.get("x-ratelimit-remaining") == "0"
    if status == 429 or (status == 403 and (spent or "retry-after" in response.headers)):
        token = "" if os.environ.get("GITHUB_TOKEN") else ", or set GITHUB_TOKEN to raise it"
        raise CannotTell(f"GitHub's rate limit is used up. Try again {_when(response)}{token}.")
    raise CannotTell(f"{url} answered with status {status}. Try again later.")


def _when(response: "httpx.Response") -> str:
    if (wait := response.headers.get("retry-after", "")).isdigit():
        return f"in {wait} s"
    if (reset := response.headers.get("x-ratelimit-reset", "")).isdigit():
        return f"after {datetime.fromtimestamp(int(reset), timezone.utc):%H:%M} UTC"
    return "later"
