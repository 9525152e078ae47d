"""After the function sets a class attribute, an instance of that class gives the old value."""

import torch


class Settings:
    scale = 2.0


def run(compile, device="cpu", *, through_class=False):
    def rescale(x):
        Settings.scale = 3.0
        return x * (Settings if through_class else settings).scale

    Settings.scale, settings = 2.0, Settings()
    return compile(rescale, backend="eager")(torch.ones((), device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
