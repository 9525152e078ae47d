"""From the commit that a wheel records to the commit on main that it stands on."""

import os
import re
from contextlib import suppress

from relapse.builds import web
from relapse.model.errors import CannotTell
from relapse.model.machine import Machine


def on_main(machine: Machine) -> str | None:
    """A nightly's source on main, or where a release's branch left it. None if GitHub won't say."""
    if not re.fullmatch("[0-9a-f]{40}", machine.commit):
        return None
    api = os.environ.get("GITHUB_API_URL", "https://api.github.com") + "/repos/pytorch/pytorch"
    with suppress(CannotTell, ValueError, KeyError, TypeError):
        if machine.version.date:
            response = web.request("GET", f"{api}/git/commits/{machine.commit}")
            said = response.json()["message"] if response else ""
            match = re.match(r"\S+ nightly release \(([0-9a-f]{40})\)", said)
            return match[1] if match else None
        response = web.request("GET", f"{api}/compare/main...{machine.commit}?per_page=1")
        return response.json()["merge_base_commit"]["sha"] if response else None
    return None
