"""A back end of our own adds one to a total.

https://example.org/issues/7
"""

import torch


def run(compile, *, slip=1):
    def backend(graph, _):
        return lambda x: [graph(x)[0] + slip]

    x = torch.ones(3)
    return {"total": compile(lambda x: x.cumsum(0), backend=backend)(x), "input": x}


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
