"""A back end of our own shifts two sums.

https://example.org/issues/8
"""

import torch


def run(compile, *, slip=2):
    def backend(graph, _):
        return lambda x: [part + slip for part in graph(x)]

    running, total = compile(lambda x: (x.cumsum(0), x.sum()), backend=backend)(torch.ones(4))
    return {"running": running, "total": total}


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
