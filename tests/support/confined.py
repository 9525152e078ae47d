"""Runs a command with some system calls refused, as a container's default profile refuses them.

Usage: confined.py CALL,CALL PROGRAM ARGUMENT...  Only that process and its children are affected.
"""

import ctypes
import errno
import os
import platform
import struct
import sys

NUMBERS = {
    "x86_64": {"unshare": 272, "mount": 165, "seccomp": 317},
    "aarch64": {"unshare": 97, "mount": 40, "seccomp": 277},
}


def refuse(names):
    steps = [(0x20, 0, 0, 0)]
    for name in names:
        steps += [(0x15, 0, 1, NUMBERS[platform.machine()][name]), (6, 0, 0, 0x50000 | errno.EPERM)]
    steps.append((6, 0, 0, 0x7FFF0000))
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    prctl = ctypes.CDLL(None).prctl
    assert prctl(38, *map(ctypes.c_ulong, (1, 0, 0, 0))) == 0
    assert prctl(22, ctypes.c_ulong(2), struct.pack("HP", len(steps), ctypes.addressof(code))) == 0


if __name__ == "__main__":
    refuse(sys.argv[1].split(","))
    os.execv(sys.argv[2], sys.argv[2:])
