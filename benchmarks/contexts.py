"""How fast the driver makes and drops CUDA contexts, which bounds isolation on a GPU.

    python benchmarks/contexts.py

Each context belongs to a process of its own, which does nothing else. torch is not imported.
"""

import ctypes
import os
import time

CONTEXTS = 16


def start_one(queues):
    if os.fork() == 0:
        os.environ["CUDA_DEVICE_MAX_CONNECTIONS"] = str(queues)
        driver, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
        os._exit(driver.cuInit(0) or driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0))


def await_one():
    if os.wait()[1]:
        raise SystemExit("The driver made no context. Is there a GPU?")


def seconds_each(queues, at_once):
    started = time.monotonic()
    for turn in range(CONTEXTS + at_once):
        if turn >= at_once:
            await_one()
        if turn < CONTEXTS:
            start_one(queues)
    return (time.monotonic() - started) / CONTEXTS


def main():
    for at_once in (4, 8):
        default, single = seconds_each(8, at_once), seconds_each(1, at_once)
        print(f"{at_once} at once: a context every {default:.2f} s with the default 8 queues,")
        print(f"  and every {single:.2f} s with one, which is {default / single:.1f} times as fast")


if __name__ == "__main__":
    main()
