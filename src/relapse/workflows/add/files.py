"""Writes the text of a new case, and finds its place in a repository."""

import ast
import re
import subprocess
import sys
import textwrap
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from relapse.model.errors import RelapseError
from relapse.model.failure import Failure, scrub
from relapse.model.ranges import as_source
from relapse.model.retries import Flaky
from relapse.model.signatures import Hang, Mismatch, Raises, Signal, Signature
from relapse.model.versions import Releases
from relapse.source import syntax
from relapse.source.layout import formatted
from relapse.source.standalone import Harness
from relapse.workflows import suite
from relapse.workflows.add.near_misses import Option, Switch

PLUGIN_LINE = 'pytest_plugins = ["relapse.plugin"]'
NAME = re.compile(r"[a-z][a-z0-9_]*")

_ROUND = re.compile(r"-?(\d{1,5}(\.\d\d?)?|inf)|nan|True|False|None|torch\.\w+")
_FILLER = frozenset(
    {"a", "an", "and", "as", "at", "bug", "by", "compile", "compiled", "for", "from", "in", "is"}
    | {"of", "on", "the", "to", "torch", "under", "when", "with"}
    # Most titles say this much.
    | {"fails", "gives", "incorrect", "produces", "result", "results", "silently", "yields"}
)


@dataclass(frozen=True, kw_only=True)
class Draft:
    issue: int
    link: str
    title: str
    symptom: str
    area: str
    layer: str
    device: str
    takes_device: bool = False
    harness: Harness
    signature: Signature
    controls: tuple[Switch | Option, ...] = ()
    broken: tuple[Releases, ...] = (Releases(),)
    measured_from: str
    flaky: Flaky | None = None
    graphless: bool = False
    eager_raises: Raises | None = None

    def paths(self, root: Path) -> tuple[Path, Path]:
        """Returns the paths of the repro and the test module."""
        name = f"{self.symptom}_{self.issue}.py"
        return root / "repros" / self.area / name, root / suite.MODULES / self.area / f"test_{name}"

    @property
    def repro(self) -> str:
        switches = [control for control in self.controls if isinstance(control, Switch)]
        keywords = "".join(f", {switch.parameter}={switch.default}" for switch in switches)
        device = f", device={self.device!r}" if self.takes_device else ""
        code = self.harness.source(device + (keywords and f", *{keywords}"), under_main=True)
        text = f"{self.title}\n\n{self.link}\n".replace("\\", "\\\\").replace('"', "'")
        return f'"""{text}"""\n\n{formatted(code)}'

    @property
    def module(self) -> str:
        tolerance, signature = self.harness.tolerance, self.signature
        if self.flaky and isinstance(signature, Mismatch):  # a race has no one wrong value
            signature = Mismatch(signature.items, signature.aspect)
        controls = ", ".join(f"{c.control!r}: {_control(c)}" for c in self.controls)
        fields = [
            f"issue={self.issue}",
            f"layer={self.layer!r}",
            *([f"devices={self.device!r}"] if self.device != "cpu" else []),
            *([f"eager_raises={_spelled(self.eager_raises)}"] if self.eager_raises else []),
            f"fails={_spelled(signature)}",
            as_source(self.broken),
            f"measured_from={self.measured_from!r}",
            *([f"rtol={tolerance}, atol={tolerance}"] if tolerance else []),
            *([f"flaky={self.flaky!r}"] if self.flaky else []),
            *(["graphless=True"] if self.graphless else []),
            f"controls={{{controls}}}",
        ]
        declaration = f"test_{self.symptom} = regression({', '.join(fields)},)"
        needed = syntax.reads(*syntax.statements(declaration))
        imports = "import torch\n" if "torch" in needed else ""
        imports += f"from relapse import {', '.join(needed - {'torch'})}\n"
        return formatted(imports + declaration)

    def write(self, root: Path) -> tuple[Path, Path]:
        paths = self.paths(root)
        if taken := next((path for path in paths if path.exists()), None):
            raise RelapseError(f"{taken} exists, and is left as it is. Choose another --name.")
        for path, text in zip(paths, (self.repro, self.module), strict=True):
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("x", encoding="utf-8") as file:
                file.write(text)
        return paths


def _control(control: Switch | Option) -> str:
    if isinstance(control, Switch):
        return f"{{{control.parameter!r}: {control.other}}}"
    advice = f", workaround={control.workaround!r}" if control.workaround else ""
    return f"Control(compile={control.compile!r}{advice})"


def _spelled(signature: Signature) -> str:
    match signature:
        case Raises(kind, "", inside):
            return f"Raises({kind!r}, inside={inside!r})"
        case Raises(kind, pattern):
            return f"Raises({kind!r}, {_raw(pattern)})"
        case Mismatch():
            return repr(signature)
    return f"{type(signature).__name__}({', '.join(map(repr, vars(signature).values()))})"


def _raw(pattern: str) -> str:
    """Spells a string as a person would, without doubled backslashes."""
    plain = pattern.isprintable() and '"' not in pattern
    return f'r"{pattern}"' if plain and "\\" in pattern else repr(pattern)


def signature_of(failure: Failure, limit: float | None) -> Signature:
    """Returns a failure's signature. After `limit` seconds, the script counted as hanging."""
    if failure.kind == "mismatch":
        return _mismatch_of(failure)
    if failure.kind == "signal":
        return Signal(failure.name)
    if failure.kind in ("timeout", "hang"):
        return Hang(limit or 0)
    return raises_of(failure)


def _mismatch_of(failure: Failure) -> Mismatch:
    """Returns a wrong result's signature.

    It has the values too if they are round ones, which rounding cannot have touched.
    """
    signature = Mismatch(", ".join(failure.roles), failure.name)
    if failure.name == "raises" or not _ROUND.fullmatch(failure.actual):
        return signature
    return replace(
        signature,
        eager=_literal(failure.expected) if _ROUND.fullmatch(failure.expected) else ...,
        compiled=_literal(failure.actual),
        parts=None if failure.parts == len(failure.roles) else failure.parts,
    )


def _literal(text: str) -> object:
    """Returns the value that `text` spells, or the text itself if it is no literal, like "nan"."""
    try:
        value = ast.literal_eval(text)
    except ValueError:
        return text
    return value if str(value) == text else text


def _escaped(words: str) -> str:
    """Escapes a pattern's special characters. `re.escape` would clutter the spaces too."""
    return re.sub(r"[.^$*+?{}()[\]\\|]", r"\\\g<0>", words)


def raises_of(failure: Failure) -> Raises:
    steady = max(re.split(r"<(?:address|path|name)>", scrub(failure.headline)), key=len)
    words = textwrap.wrap(steady, 50, break_on_hyphens=False)[:1]
    if not (words and re.search(r"[A-Za-z]{3}", words[0])):
        return Raises(failure.name, inside=failure.where)
    return Raises(failure.name, re.sub(r"\b\d+\b", r"\\d+", _escaped(words[0])))


def claim_of(title: str, failure: Failure) -> str:
    """Returns the docstring's line: the report's title without tags and mentions, or our own."""
    plain = "".join(c if c.isprintable() else " " for c in unicodedata.normalize("NFKC", title))
    plain = " ".join(
        re.sub(r"^(\s*\[[^\]]*\])+|(?<!\w)@[\w-]+(?![\w.])|https?://\S+", "", plain).split()
    )
    if not plain:
        outcome = {
            "mismatch": "accepts what eager rejects"
            if failure.name == "raises"
            else f"differs from eager in {failure.name}",
            "signal": f"dies of {failure.name}",
            "timeout": "hangs",
        }.get(failure.kind, f"raises {failure.name}")
        plain = f"The compiled function {outcome}"
    line = textwrap.wrap(plain, 90)[0]
    return line if line.endswith((".", "?", "!")) else f"{line}."


def symptom_of(title: str, failure: Failure) -> str:
    if title:
        claim = claim_of(title, failure).lower().replace("in-place", "inplace")
        words = re.findall(r"[a-z](?:_?[a-z0-9])*", claim)
        if words := [word[:16] for word in words if word not in _FILLER][:4]:
            return "_".join(words)
    name = syntax.snake_case(re.sub(r"\W+", "_", failure.name, flags=re.ASCII)).strip("_")
    return f"wrong_{name}" if failure.kind == "mismatch" else name


def repository() -> Path:
    """Returns the suite that the current folder lies in, or else the current folder."""
    root = suite.default_root()
    return root if Path.cwd().is_relative_to(root) else Path.cwd()


def refuse_duplicate(root: Path, issue: int) -> None:
    for module in suite.modules(root):
        if module.stem.endswith(f"_{issue}"):
            raise RelapseError(
                f"{module} already covers report {issue}, and is left as it is. "
                "Add a form to it, using `relapse minimize`."
            )


def turn_plugin_on(root: Path) -> str | None:
    """Has pytest collect cases here, and says what was done or what the user must do."""
    conftest = root / "conftest.py"
    if not conftest.exists():
        conftest.write_text(PLUGIN_LINE + "\n", encoding="utf-8")
        return f"wrote {conftest}, which turns the pytest plugin on"
    if b"relapse.plugin" in conftest.read_bytes():
        return None
    return f"for pytest to collect the case, add this line to {conftest}: {PLUGIN_LINE}"


def apply_house_rules(paths: Sequence[Path], root: Path) -> None:
    """Applies the repository's own ruff rules, which a stranger's code may well break.

    They are waived line by line and never fixed, since a fix could take the bug with it.
    """
    for action in (["format"], ["check", "--select=I", "--fix"], ["check", "--add-noqa"]):
        ruff = [sys.executable, "-m", "ruff", *action, "--no-cache", "--quiet", *map(str, paths)]
        subprocess.run(ruff, cwd=root, capture_output=True, check=False)
