"""A change to a class attribute goes unnoticed, and the old value is used.

https://github.com/pytorch/pytorch/issues/176851
"""

import torch


class Settings:
    scale = 2.0


settings = Settings()


def run(compile, device="cpu", *, through_class=True):
    scale = compile(lambda x: x * (Settings if through_class else settings).scale, backend="eager")
    for value in (2.0, 3.0):
        Settings.scale = value
        output = scale(torch.ones((), device=device))
    return output


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
