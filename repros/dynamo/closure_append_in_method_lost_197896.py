"""A method's append to a closed-over list is lost if its object is made in the compiled call.

https://github.com/pytorch/pytorch/issues/197896
"""

import torch


def run(compile, device="cpu", *, made_inside=True):
    events = []

    class Logger:
        def log(self):
            events.append("step")

    def step(x, logger):
        (logger or Logger()).log()
        return x + 1

    compile(step, backend="eager")(torch.ones(2, device=device), None if made_inside else Logger())
    return len(events)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
