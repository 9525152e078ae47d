"""Remember which vector extensions the C++ compiler can build for.

With an empty cache, Inductor finds that out by compiling and loading a test program for each, which
costs a new process 10 to 20 seconds on an AVX-512 machine. The answer is about the toolchain and
not about any program under test. Only a yes is kept, since a no may come from a full disk.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from relapse.execution.child.imports import once_imported
from relapse.execution.tasks import TOOLCHAIN


def remember() -> None:
    once_imported("torch._inductor.cpu_vec_isa", _patch)


def _patch(module: Any) -> None:
    probe = module.VecISA.check_build

    def check_build(isa: Any, code: str) -> bool:
        # The fingerprint has the compiler's version, the flags and torch's version.
        facts = module._get_isa_dry_compile_fingerprint(isa.build_arch_flags())
        source = Path(module.__file__).read_bytes()
        key = repr((facts, code, module.__file__, source, os.environ.get("LD_LIBRARY_PATH")))
        yes = Path(os.environ[TOOLCHAIN], f"{hashlib.sha256(key.encode()).hexdigest()}.works")
        if not (yes.exists() or probe(isa, code)):
            return False
        with suppress(OSError):
            yes.touch()
        return True

    module.VecISA.check_build = check_build
