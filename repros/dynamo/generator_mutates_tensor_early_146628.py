"""A generator that a compiled function returns changes its tensors before anyone iterates it.

https://github.com/pytorch/pytorch/issues/146628

Dynamo runs it to its end to rebuild it, and its check for side effects overlooks tensors.
"""

import torch


def run(compile, device="cpu", *, inplace=True):
    def steps(state):
        yield state.add_(1) if inplace else state.add(1)

    state = torch.zeros(1, device=device)
    compile(lambda state: (state * 2, steps(state)), backend="eager")(state)
    return state


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
