"""sum() of a list subclass adds the stored items, and not those that its __iter__ gives."""

import torch


class Doubled(list):
    def __iter__(self):
        return iter([2 * self[0], 2 * self[1]])


def run(compile, device="cpu", *, generator=False):
    def scale(x):
        weights = Doubled([1, 2])
        return x * (sum(weight for weight in weights) if generator else sum(weights))

    return compile(scale, backend="eager")(torch.ones(1, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
