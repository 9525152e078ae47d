"""`+=` on an instance of a subclass of list leaves a plain list in the variable."""

import torch


class Batch(list):
    pass


def run(compile, device="cpu", *, operator=True):
    def step(x):
        batch = Batch([x])
        if operator:
            batch += [x]
        else:
            batch.extend([x])
        return x + 1 if isinstance(batch, Batch) else x - 1

    return compile(step, backend="eager")(torch.zeros((), device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
