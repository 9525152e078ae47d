"""polygamma_ cannot be functionalized, and the error takes it for a custom operator."""

import torch


def run(compile, device="cpu", *, inplace=True):
    def trigamma(x):
        return x.polygamma_(1) if inplace else x.polygamma(1)

    return compile(trigamma, backend="aot_eager")(torch.ones(2, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
