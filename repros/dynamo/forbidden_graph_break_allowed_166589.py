"""`error_on_graph_break(True)` lets a graph break pass if enough work comes before it.

https://github.com/pytorch/pytorch/issues/166589

Dynamo goes back to an earlier point, at which breaks were still allowed, and breaks there.
"""

import torch


def run(compile, *, forbid=True):
    def step(x):
        x = x.sin().cos().exp()
        with torch._dynamo.error_on_graph_break(forbid):
            torch._dynamo.graph_break()
        return x + 1

    try:
        return {"result": compile(step, backend="eager")(torch.ones(2)), "refused": False}
    except torch._dynamo.exc.Unsupported:
        return {"result": step(torch.ones(2)), "refused": True}


if __name__ == "__main__":
    assert run(torch.compile)["refused"]
