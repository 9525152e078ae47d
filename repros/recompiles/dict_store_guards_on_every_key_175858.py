"""Storing into a dict argument recompiles the function whenever the dict has other keys.

https://github.com/pytorch/pytorch/issues/175858
"""

import torch


def run(compile, *, stores=True):
    def step(state):
        loss = state["x"].sum()
        if stores:
            state["loss"] = loss
        return loss

    step, x = compile(step, backend="eager"), torch.ones(2)
    return [step({"x": x}), step({"x": x, "unread": x})]


if __name__ == "__main__":
    torch._dynamo.config.error_on_recompile = True
    run(torch.compile)
