"""This module compiles driver.c for the build of torch that this interpreter has."""

import hashlib
import importlib.util
import os
import re
import runpy
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from relapse.model.errors import RelapseError
from relapse.process.tasks import TOOLCHAIN

_SOURCE = Path(__file__).with_name("driver.c")
_NAME = "libcuda.so.1"
# Some wheels' headers include <nv/target> and lack it. Outside nvcc it chooses the host's branch.
_ON_THE_HOST = "#define NV_IF_ELSE_TARGET(target, on_device, ...) { __VA_ARGS__ }\n"
_NEED = "--emulate-gpu needs a CUDA build of torch with its Triton"
_ADVICE = "PyPI's ordinary wheel for Linux has both: `pip install torch`"


def built_library() -> Path:
    """Returns the library, which is kept from one run to the next."""
    runtime, triton = _runtime(), _package("triton")
    headers = [runtime.parents[1] / "include", triton / "backends" / "nvidia" / "include"]
    recipe = _SOURCE.read_bytes() + Path(__file__).read_bytes()
    key = hashlib.sha256(recipe + os.fsencode(repr((runtime, runtime.stat().st_size, triton))))
    toolkit = Path(os.environ[TOOLCHAIN], f"cuda-{key.hexdigest()[:16]}")
    if not toolkit.exists():
        with tempfile.TemporaryDirectory(dir=toolkit.parent) as folder:
            _make_toolkit(made := Path(folder, "toolkit"), runtime, headers)
            with suppress(OSError):  # another process has been quicker
                made.rename(toolkit)
    return toolkit / "lib64" / _NAME


def _make_toolkit(toolkit: Path, runtime: Path, headers: list[Path]) -> None:
    """Lays the library out with the wheels' headers, as the CUDA_HOME of a C++ wrapper."""
    include, libraries = toolkit / "include", toolkit / "lib64"
    include.mkdir(parents=True)
    libraries.mkdir()
    by_name = {file.name: file for folder in reversed(headers) for file in folder.glob("*")}
    for name, header in by_name.items():
        (include / name).symlink_to(header)
    if not (include / "nv").exists():
        (include / "nv").mkdir()
        (include / "nv" / "target").write_text(_ON_THE_HOST)
    _compile(libraries, runtime, headers)
    for name in ("libcuda.so", "libcudart.so"):
        (libraries / name).symlink_to(_NAME)


def _package(name: str) -> Path:
    spec = importlib.util.find_spec(name)
    if spec is None or spec.origin is None:
        raise RelapseError(f"{_NEED}, and this interpreter has no {name}. {_ADVICE}.")
    return Path(spec.origin).parent


def _runtime() -> Path:
    """Finds the CUDA runtime that torch is linked with, without importing torch."""
    version = runpy.run_path(str(_package("torch") / "version.py"))
    if not version["cuda"]:
        raise RelapseError(
            f"{_NEED}, and torch {version['__version__']} was built without CUDA. {_ADVICE}."
        )
    name = f"libcudart.so.{version['cuda'].partition('.')[0]}"
    wheels = importlib.util.find_spec("nvidia")
    folders = [*((wheels and wheels.submodule_search_locations) or ())]
    found = [file for folder in folders for file in Path(folder).glob(f"*/lib/{name}")]
    for home in filter(None, (os.environ.get("CUDA_HOME"), "/usr/local/cuda")):
        found += Path(home).glob(f"lib*/{name}")
    if not found:
        raise RelapseError(
            f"--emulate-gpu cannot find {name}. Set CUDA_HOME to the toolkit that has it."
        )
    return found[0]


def _compile(folder: Path, runtime: Path, headers: list[Path]) -> None:
    compiler = shutil.which(os.environ.get("CC", "gcc")) or shutil.which("clang")
    if compiler is None:
        raise RelapseError(
            "--emulate-gpu needs a C compiler, as Triton does. Install gcc, or set CC."
        )
    refusals, built = folder / "refusals.c", folder / _NAME
    refusals.write_text(_refusals(runtime, headers))
    interface = (headers[0] / "cuda_runtime_api.h").read_text(errors="replace")
    version = re.findall(r"#define\s+CUDART_VERSION\s+(\d+)", interface)[0]
    options = ["-shared", "-fPIC", "-w", f"-DCUDART_VERSION={version}", f"-Wl,-soname,{_NAME}"]
    options += [f"-I{path}" for path in headers]
    command = [compiler, *options, str(_SOURCE), str(refusals), "-o", str(built), "-ldl"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RelapseError(f"--emulate-gpu could not compile its driver:\n{done.stderr}")


def _refusals(runtime: Path, headers: list[Path]) -> str:
    """Writes a weak definition of every call, so that none reaches a real driver unnoticed."""
    names = set(re.findall(rb"(?<=\0)cuda[A-Z]\w+(?=\0)", runtime.read_bytes()))
    names |= {b"__cudaLaunchKernel", b"__cudaGetKernel"}
    for header in filter(Path.exists, (folder / "cuda.h" for folder in headers)):
        names |= set(re.findall(rb"\bcu[A-Z]\w+", header.read_bytes()))
    lines = (
        f'__attribute__((weak)) int {name}() {{ return relapse_refused("{name}"); }}'
        for name in sorted(map(bytes.decode, names))
    )
    return "\n".join(("int relapse_refused(const char *);", *lines))
