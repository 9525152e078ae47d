"""Where one build of torch comes from."""

import sys
from dataclasses import dataclass

STABLE_INDEX = "https://download.pytorch.org/whl"
NIGHTLY_INDEX = f"{STABLE_INDEX}/nightly"


@dataclass(frozen=True, kw_only=True)
class Source:
    version: str  # as torch reports it, with the flavour where that is known
    wheel: str | None = None  # an address; without one, the indexes are asked for `version`
    index: str | None = None  # asked before the user's own
    stamp: str = ""  # changes when the same address or version may give other files

    @property
    def requirement(self) -> str:
        return f"torch @ {self.wheel}" if self.wheel else f"torch=={self.version}"


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
