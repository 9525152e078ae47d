"""A generator that leaves a compiled function loses its return value.

https://github.com/pytorch/pytorch/issues/198190

Dynamo runs it to its end while tracing, and hands back an iterator over a tuple of its yields.
"""

import torch


def run(compile, device="cpu", *, escapes=True):
    def chunks(x):
        yield x + 1
        return 7

    def relay(generator):
        yield (yield from generator)

    def start(x):
        return chunks(x * 2) if escapes else x * 2

    started = compile(start, backend="eager")(torch.ones(1, device=device))
    return list(relay(started if escapes else chunks(started)))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
