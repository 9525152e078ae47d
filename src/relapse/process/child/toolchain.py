"""This module makes Inductor's two findings about the C++ toolchain safe to keep between runs.

Neither is about any program under test: which vector extensions the compiler can build for, and the
precompiled header. From nothing, they cost each new process up to half a minute.
"""

import functools
import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from relapse.process.child.imports import once_imported
from relapse.process.tasks import TOOLCHAIN


def share() -> None:
    once_imported("torch._inductor.cpu_vec_isa", _remember_probes)
    once_imported("torch._inductor.codecache", _tie_header_to_sources)


def _remember_probes(module: Any) -> None:
    """Keeps the answers of Inductor's probes for vector extensions.

    Only a yes is kept, since a no may come from a full disk.
    """
    probe = getattr(getattr(module, "VecISA", None), "check_build", None)
    if not (probe and hasattr(module, "_get_isa_dry_compile_fingerprint")):
        return  # an observed run names what is missing, and gives no verdict

    def check_build(isa: Any, code: str) -> bool:
        # The fingerprint has the compiler's version, the flags and torch's version.
        facts = module._get_isa_dry_compile_fingerprint(isa.build_arch_flags())
        source = Path(module.__file__).read_bytes()
        key = repr((facts, code, module.__file__, source, os.environ.get("LD_LIBRARY_PATH")))
        yes = Path(os.environ[TOOLCHAIN], f"{hashlib.sha256(key.encode()).hexdigest()}.works")
        if yes.exists():
            return True
        # The probe runs `python -c "import torch"`. In a PyTorch clone that is the wrong one.
        here = Path.cwd()
        os.chdir(yes.parent)
        try:
            works = bool(probe(isa, code))
        finally:
            os.chdir(here)
        if works:
            with suppress(OSError):
                yes.touch()
        return works

    module.VecISA.check_build = check_build


def _tie_header_to_sources(module: Any) -> None:
    """Puts the state of torch's headers into the name of the precompiled one.

    Inductor names the header for its preprocessed text, which an edited macro leaves alone.
    """
    if not (precompile := getattr(module, "_precompile_header", None)):
        return  # an observed run names what is missing, and gives no verdict

    @functools.cache
    def sources() -> str:
        include = Path(module.__file__).parents[1] / "include"
        folders = os.walk(include, followlinks=True)
        files = (Path(folder, name) for folder, _, names in folders for name in names)
        return str(sum(file.stat().st_mtime_ns for file in files))

    @functools.wraps(precompile)
    def precompile_header(header: str, command: str, **options: Any) -> Any:
        return precompile(header, command + sources(), **options)

    module._precompile_header = precompile_header
