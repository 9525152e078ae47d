"""Events that a compiled function makes, records and hands out were never recorded.

https://github.com/pytorch/pytorch/issues/153058

The caller is given the events that Dynamo made while it traced.
"""

import torch


def run(compile, device="cuda", *, made_outside=False):
    def make():
        return [torch.Event(device=device, enable_timing=True) for _ in range(2)]

    def timed(x):
        start, end = spare if made_outside else make()
        start.record()
        x = x @ x
        end.record()
        events.extend((start, end))
        return x

    events, spare = [], make()
    compile(timed, backend="eager", fullgraph=True)(torch.ones(64, 64, device=device))
    torch.cuda.synchronize()
    return events[0].elapsed_time(events[1]) >= 0


if __name__ == "__main__":
    assert run(torch.compile)
