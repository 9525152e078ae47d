"""This is the script that starts a parent or a new child.

It loads `relapse` by its location. Putting the folder above on sys.path would bring along all else
that is installed beside Relapse, another torch included.
"""

import importlib.util
import sys
from contextlib import suppress
from pathlib import Path


def load_package() -> None:
    here = Path(__file__).resolve().parent
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != here]
    spec = importlib.util.spec_from_file_location("relapse", here.parents[1] / "__init__.py")
    assert spec and spec.loader
    sys.modules["relapse"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["relapse"])


def load_relapse() -> None:
    load_package()
    importlib.import_module("relapse.process.child.toolchain").share()
    importlib.import_module("relapse.process.child.imports").hasten()
    importlib.import_module("relapse.process.child.files.renaming").allow_across_mounts()
    refusal = importlib.import_module("relapse.model.errors").RelapseError
    with suppress(refusal):  # the task that describes the build reports it
        importlib.import_module("relapse.observe.emulation").start()


def main() -> None:
    load_relapse()
    role, *arguments = sys.argv[1:]
    importlib.import_module(f"relapse.process.child.{role}").main(*arguments)


if __name__ == "__main__":
    main()
