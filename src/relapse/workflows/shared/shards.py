"""This module reads --shard, which names one part of a job that several machines share."""

import re

from relapse.model.errors import RelapseError


def parse_shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/(\d+)", text)
    if not (match and 1 <= int(match[1]) <= int(match[2])):
        raise RelapseError(f"--shard takes I/N with I from 1 to N, such as 2/4, not {text!r}.")
    return int(match[1]), int(match[2])
