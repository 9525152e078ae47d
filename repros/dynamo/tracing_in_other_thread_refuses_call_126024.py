"""A compiled function refuses to run while another thread traces anything with FX.

https://github.com/pytorch/pytorch/issues/126024

The flag that says that FX is tracing belongs to the process. Compiling sets it too, so a server
that compiles in one thread fails in the others. Here two events hold the trace open.
"""

from threading import Event, Thread

import torch


def run(compile, *, overlap=True):
    tracing, done = Event(), Event()

    def unrelated(x):
        tracing.set()
        if overlap:
            done.wait()
        return x

    double = compile(lambda x: x * 2, backend="eager")
    double(torch.ones(2))
    thread = Thread(target=torch.fx.symbolic_trace, args=(unrelated,))
    thread.start()
    tracing.wait() if overlap else thread.join()
    try:
        return double(torch.ones(2))
    finally:
        done.set()
        thread.join()


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
