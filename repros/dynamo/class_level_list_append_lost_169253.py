"""An append to a list that is an attribute of a module's class is dropped.

https://github.com/pytorch/pytorch/issues/169253
"""

import torch


def run(compile, device="cpu", *, through_class=True):
    history = []

    class Recorder(torch.nn.Module):
        inputs = history

        def forward(self, x):
            (Recorder.inputs if through_class else history).append(x)
            return x + 1

    compile(Recorder().forward, backend="eager")(torch.ones(2, device=device))
    return len(history)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
