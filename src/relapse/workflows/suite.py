"""This module finds cases.

No registry lists them: a test module and its repro are paired by their paths.

tests/regressions/<area>/test_<name>.py    repros/<area>/<name>.py
"""

import ast
import difflib
import re
import runpy
from collections.abc import Iterable
from pathlib import Path

from relapse.model.case import Case, Regression
from relapse.model.errors import RelapseError
from relapse.model.parsing import parse

MODULES = Path("tests", "regressions")


def bundled_root() -> Path:
    """Returns the root of the suite that comes with Relapse.

    A wheel carries the cases inside the package; a checkout has them beside `src`.
    """
    package = Path(__file__).parents[1]
    return package / "bundled" if (package / "bundled" / MODULES).is_dir() else package.parents[1]


def default_root() -> Path:
    """Returns the root of the suite that the current folder lies in, or else the bundled one."""
    here = Path.cwd()
    suites = (
        f for f in (here, *here.parents) if (f / MODULES).is_dir() and (f / "repros").is_dir()
    )
    return next(suites, bundled_root())


def root_of(module: Path) -> Path:
    for folder in module.parents:
        if folder.parts[-2:] == MODULES.parts:
            return folder.parents[1]
    raise RelapseError(f"{module} declares a case. Move it to {MODULES}/<area>/.")


def locate(declared: Regression, form: str, module: Path) -> Case:
    root = root_of(module)
    area = module.parent.relative_to(root / MODULES)
    repro = root / "repros" / area / module.name.removeprefix("test_")
    try:
        source = repro.read_bytes()
        docstring = ast.get_docstring(parse(source, repro)) or repro.stem
    except (OSError, SyntaxError) as error:
        raise RelapseError(f"The repro of {module.name} belongs at {repro}: {error}") from None
    link = re.search(r"https?://\S+", docstring)
    return Case(
        declared=declared,
        form=form,
        module=module,
        repro=repro,
        area=area.as_posix(),
        title=" ".join(docstring.split("\n\n")[0].split()),
        link=link[0] if link else "",
    )


def load_module(module: Path) -> list[Case]:
    try:
        names = runpy.run_path(str(module))
    except Exception as error:
        raise RelapseError(f"{module} does not load: {type(error).__name__}: {error}") from None
    forms = {k: v for k, v in names.items() if k.startswith("test") and isinstance(v, Regression)}
    return [locate(declared, form, module) for form, declared in forms.items()]


def modules(root: Path | None = None) -> list[Path]:
    return sorted(((root or default_root()) / MODULES).rglob("test_*.py"))


def load(root: Path | None = None) -> list[Case]:
    return [case for module in modules(root) for case in load_module(module)]


def installed_modules() -> list[Path]:
    """Returns the test modules of the bundled suite and of the current folder's, which has the last
    word on a name.
    """
    roots = dict.fromkeys((bundled_root(), default_root()))
    return list({m.relative_to(root): m for root in roots for m in modules(root)}.values())


def id_of(module: Path) -> str:
    """Returns what the id of each of its cases starts with, before "::"."""
    area = module.parent.relative_to(root_of(module) / MODULES).as_posix()
    return f"{area}/{module.stem.removeprefix('test_')}"


def installed(chosen: Iterable[Path] | None = None, *, lenient: bool = False) -> list[Case]:
    """Loads the cases of these modules. With `lenient`, it passes over one that does not load."""
    cases = []
    for module in installed_modules() if chosen is None else chosen:
        try:
            cases += load_module(module)
        except RelapseError:
            if not lenient:
                raise
    return cases


def find(query: str, root: Path | None = None) -> list[Case]:
    """Returns the forms of a report, by its number or its name. `NAME::FORM` picks one."""
    name, _, form = query.partition("::")
    name = name.removeprefix("#").rpartition("/")[2].removeprefix("test_")
    roots = [root] if root else list(dict.fromkeys((default_root(), bundled_root())))
    for suite in roots:
        named = [m for m in modules(suite) if name in _names(m)]
        cases = [case for module in named for case in load_module(module)]
        if not cases and name.isdigit():
            cases = [case for case in load(suite) if int(name) in case.declared.numbers]
        if chosen := [case for case in cases if form in ("", case.form)]:
            return chosen
        if cases:
            forms = ", ".join(case.form for case in cases)
            raise RelapseError(f"{name} has no form {form!r}. It has {forms}.")
    known = [known for suite in roots for module in modules(suite) for known in _names(module)]
    raise RelapseError(f"No case or file is called {query!r}.{guess(name, known)}")


def _names(module: Path) -> tuple[str, ...]:
    name = module.stem.removeprefix("test_")
    symptom, _, number = name.rpartition("_")
    return (name, symptom, number) if number.isdigit() else (name,)


def guess(wanted: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(wanted, list(known), n=1, cutoff=0.8)
    return f" Did you mean {close[0]}?" if close else " `relapse list` shows the cases."
