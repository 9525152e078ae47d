"""Assigning to a property of a new object skips both its setter and its getter.

https://github.com/pytorch/pytorch/issues/176599
"""

import torch


class Temperature:
    def set(self, value):
        self.clamped = max(value, 1)

    value = property(lambda self: self.clamped, set)


def run(compile, device="cpu", *, assign=True):
    def soften(logits):
        temperature = Temperature()
        if assign:
            temperature.value = 0.5
        else:
            temperature.set(0.5)
        return logits / temperature.value

    return compile(soften, backend="eager")(torch.ones(1, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
