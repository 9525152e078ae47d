"""This module reads from PyTorch's repository on GitHub. Nothing is ever posted."""

import os
from datetime import datetime, timezone
from typing import TYPE_CHECKING, Any, NamedTuple

from relapse.builds import web
from relapse.builds.source import say
from relapse.model.errors import CannotTell, RelapseError

if TYPE_CHECKING:
    import httpx

REPOSITORY = "pytorch/pytorch"
_SITE, _API = "https://github.com", "https://api.github.com"
# Without it, GitHub answers in whichever version is its default by then. The next one, 2026-03-10,
# drops fields, and older enterprise servers refuse it.
API_VERSION = "2022-11-28"


class NotFound(RelapseError):
    pass


class Server(NamedTuple):
    site: str
    api: str
    token: str
    token_variable: str
    is_inherited: bool  # GitHub Actions may have named it, and not the user


def server() -> Server:
    """Returns the server to ask, with the token that it may be sent.

    GitHub Actions sets GITHUB_*_URL to its own server, which may be a company's.
    """

    def address(name: str, default: str) -> str:
        return (os.environ.get(name) or default).rstrip("/")

    own = any(os.environ.get(f"RELAPSE_GITHUB_{part}_URL") for part in ("SERVER", "API"))
    prefix = "RELAPSE_GITHUB" if own else "GITHUB"
    site, api = address(f"{prefix}_SERVER_URL", _SITE), address(f"{prefix}_API_URL", _API)
    # GITHUB_TOKEN goes to the server that it is from, and to no other.
    shared = api == address("GITHUB_API_URL", _API) and not os.environ.get("RELAPSE_GITHUB_TOKEN")
    variable = "GITHUB_TOKEN" if shared else "RELAPSE_GITHUB_TOKEN"
    return Server(
        site, api, os.environ.get(variable, "").strip(), variable, not own and api != _API
    )


def page_url(path: str) -> str:
    return f"{server().site}/{REPOSITORY}/{path}"


def diff(number: int) -> bytes:
    """Fetches a pull request's diff from the API, or else from the site.

    The API takes the token. The site has no limit of 300 files, nor the API's rate limit.
    """
    try:
        response = _ask(f"pulls/{number}", "diff")
        if not response.content.startswith(b"{"):  # a mirror may know no media types
            return response.content
    except CannotTell as error:
        say(f"note: fetching the diff from the site, since the API gave none: {error}")
    try:
        return _get(page_url(f"pull/{number}.diff"), {}).content
    except CannotTell as error:
        raise CannotTell(
            f"{error} Or fetch PR {number} into a clone, and use --checkout."
        ) from None


def api(path: str) -> Any:
    response = _ask(path, "json")
    try:
        return response.json()
    except ValueError:
        raise CannotTell(f"{response.url} did not answer with JSON. Check the proxy.") from None


def _ask(path: str, form: str) -> "httpx.Response":
    to = server()
    headers = {
        "Accept": "application/vnd.github" + ("+json" if form == "json" else f".{form}"),
        "X-GitHub-Api-Version": API_VERSION,
    }
    if to.token:
        headers["Authorization"] = f"Bearer {to.token}"
    return _get(f"{to.api}/repos/{REPOSITORY}/{path}", headers)


def hint_at_another_server() -> str:
    """Returns what else a 404 may mean."""
    if not server().is_inherited:
        return ""
    return (
        f" If the server in GITHUB_API_URL has no {REPOSITORY}, set RELAPSE_GITHUB_API_URL={_API}."
    )


def _get(url: str, headers: dict[str, str]) -> "httpx.Response":
    response = web.send("GET", url, headers)
    status, to = response.status_code, server()
    if response.is_success:
        return response
    if status == 404:
        raise NotFound(f"{url} does not exist (404).{hint_at_another_server()}")
    if status == 401 and "Authorization" in headers:
        raise RelapseError(
            f"GitHub refuses the token in {to.token_variable}. Renew it, or unset it."
        )
    if status == 401:
        raise RelapseError(
            f"{url} needs credentials (401). Set {to.token_variable}.{hint_at_another_server()}"
        )
    if status == 406:
        raise CannotTell("The answer is too large for GitHub to send (406).")
    spent = response.headers.get("x-ratelimit-remaining") == "0"
    if status == 429 or (status == 403 and (spent or "retry-after" in response.headers)):
        token = "" if to.token else f", or set {to.token_variable} to raise it"
        raise CannotTell(f"GitHub's rate limit is used up. Try again {_when(response)}{token}.")
    raise CannotTell(f"{url} answered with status {status}. Try again later.")


def _when(response: "httpx.Response") -> str:
    if (wait := response.headers.get("retry-after", "")).isdigit():
        return f"in {wait} s"
    if (reset := response.headers.get("x-ratelimit-reset", "")).isdigit():
        return f"after {datetime.fromtimestamp(int(reset), timezone.utc):%H:%M} UTC"
    return "later"
