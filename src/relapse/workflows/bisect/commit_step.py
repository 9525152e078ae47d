"""Writes the shell commands that take a bisection from two nightlies down to one commit."""

import shlex
from collections.abc import Sequence

from relapse.builds.layout import COMPILED

_WIDTH = 88

# git trusts the ends that it is given. Were the cause outside Python, every commit would give the
# same answer over one wheel, and git would blame the first or the last.
_COMMANDS = """\
(
  old={old} new={new}
  check() {{ {check}; }}
  start=$(git symbolic-ref --quiet --short HEAD || git rev-parse HEAD) || exit 128
  trap 'git checkout --quiet "$start" --' EXIT
  git checkout --quiet --detach "$old" || exit 128
  check && at_old=0 || at_old=$?
  git checkout --quiet --detach "$new" || exit 128
  check && at_new=0 || at_new=$?
  case $at_old,$at_new in
    0,1)
      git bisect start {terms}"$new" "$old" || exit 128
      trap 'git bisect reset "$start"' EXIT
      git bisect run {check}
      exit ;;
    0,0 | 1,1)
      echo 'Both ends agree over this wheel, so the cause is outside Python.'
      echo 'These commits touch compiled code or the Triton pin:'
      git --no-pager log --oneline "$old..$new" -- {compiled} ;;
    *)
      echo 'An end was not judged, or the two are swapped. Try the other nightly as --build.' ;;
  esac
  exit 125
)"""


def commit_step(
    old: str,
    new: str,
    target: str,
    flags: Sequence[str],
    *,
    arguments: Sequence[str] = (),
    find_fix: bool = False,
) -> str:
    """Returns what to paste into a shell in a PyTorch clone that has the commits `old` and `new`.

    `flags` go to `relapse check` and name the wheel; `arguments` go to the script. The commands run
    in another folder, so any path among them, and `target`, must be absolute.
    """
    check = ["relapse", "check", target, "--checkout", ".", *flags]
    check += ["--find-fix"] if find_fix else []
    check += ["--", *arguments] if arguments else []
    return _COMMANDS.format(
        old=shlex.quote(old),
        new=shlex.quote(new),
        check=shlex.join(check),
        terms="--term-old=broken --term-new=fixed " if find_fix else "",
        compiled=_continued(COMPILED, indent=" " * 8),
    )


def _continued(words: Sequence[str], indent: str) -> str:
    """Quotes the words, and puts them on continuation lines."""
    lines = ["", indent]
    for word in map(shlex.quote, words):
        if len(lines[-1] + word) > _WIDTH:
            lines.append(indent)
        lines[-1] += f"{word} "
    return "\\\n".join(lines).rstrip()
