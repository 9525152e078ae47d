"""A change to the keywords of a functools.partial is lost, and the old value is passed."""

import functools

import torch


def times(x, factor):
    return x * factor


def run(compile, device="cpu", *, in_place=True):
    def scale(x):
        bound = functools.partial(times, factor=2)
        if in_place:
            bound.keywords["factor"] = 3
        else:
            bound = functools.partial(bound, factor=3)
        return bound(x)

    return compile(scale, backend="eager")(torch.ones(1, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
