"""This module looks after Inductor's precompiled headers, which children share and runs keep.

Each takes 5 to 13 seconds to build. It is named for the compiler, the flags and the state of
torch's headers (see child/toolchain.py), so it can neither hide a bug nor outlive an edit.
"""

import getpass
import os
import re
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

LIMIT_BYTES = 6 * 2**30


def lend(headers: Path, temporary: Path) -> None:
    """Makes `headers` the place where an Inductor with this TMPDIR keeps them."""
    try:
        user = re.sub(r'[\\/:*?"<>|]', "_", getpass.getuser())
    except (KeyError, OSError):
        user = f"uid_{os.getuid()}"
    default_cache = temporary / f"torchinductor_{user}"
    default_cache.mkdir()
    (default_cache / "precompiled_headers").symlink_to(headers)


def tidy(headers: Path) -> None:
    """Drops the least recently used beyond the limit, and any whose build was killed.

    Inductor takes a half-written header for a whole one, and every later compile is then slow.
    """
    sizes = {}
    for header in headers.glob("*.gch"):
        lock = FileLock(headers / "locks" / f"{header.name.split('.')[0]}.lock", timeout=0)
        with suppress(Timeout, FileNotFoundError), lock, header.open("rb") as file:
            status = header.stat()
            # GCC writes "gpch" last; Clang's mark is "CPCH".
            if file.read(4) in (b"gpch", b"CPCH"):
                sizes[status.st_atime, header] = status.st_size
                os.utime(header, ns=(status.st_atime_ns, status.st_mtime_ns))  # we did not use it
            else:
                header.unlink()
    kept = 0
    for (_, header), size in sorted(sizes.items(), reverse=True):
        kept += size
        if kept > LIMIT_BYTES:
            header.unlink(missing_ok=True)
