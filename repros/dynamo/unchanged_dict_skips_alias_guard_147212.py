"""Whether an argument is also in a dict is not checked again while the dict is unchanged.

https://github.com/pytorch/pytorch/issues/147212

The guard compares two visits, and the visit to the dict's value is skipped.
"""

import torch


def run(compile, *, same_dict=True):
    total = torch.ones(1)
    state = {"total": total}
    step = compile(lambda x, state: x + 1 if x is state["total"] else x - 1, backend="eager")
    step(total, state)
    return step(total.clone(), state if same_dict else dict(state))


def update(compile, *, same_dict=True):
    state = {"total": torch.zeros(1)}
    step = compile(lambda state, x: state["total"].add_(1) + x, backend="aot_eager")
    step(state, torch.zeros(1))
    step(state, torch.zeros(1))
    return step(state if same_dict else dict(state), state["total"])


if __name__ == "__main__":
    for form in (run, update):
        torch.testing.assert_close(form(torch.compile), form(lambda fn, **_: fn))
