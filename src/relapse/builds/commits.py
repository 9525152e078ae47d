"""From the commit that a wheel records to the commit on main that it stands on."""

import re

from relapse.builds import github
from relapse.builds.source import say
from relapse.model.errors import RelapseError
from relapse.model.machine import Machine


def on_main(machine: Machine) -> str | None:
    """A nightly's source on main, or where a release's branch left it. None if GitHub won't say."""
    if not re.fullmatch("[0-9a-f]{40}", machine.commit):
        return None
    try:
        if machine.version.date:
            subject = github.api(f"git/commits/{machine.commit}")["message"]
            match = re.match(r"\S+ nightly release \(([0-9a-f]{40})\)", subject)
            return match[1] if match else None
        compared = github.api(f"compare/main...{machine.commit}?per_page=1")
        return str(compared["merge_base_commit"]["sha"])
    except (RelapseError, KeyError, TypeError) as error:
        say(f"note: cannot look up the commit on main of {machine.torch}: {error}")
        return None
