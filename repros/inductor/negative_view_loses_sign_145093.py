"""A clone of `z.conj().imag` has the wrong sign.

https://github.com/pytorch/pytorch/issues/145093

That view is negated lazily, by a bit that Inductor's lowering ignores.
"""

import torch


def run(compile, device="cpu", *, resolve=False):
    x = torch.tensor([1j, 2j], device=device).conj().imag
    return compile(lambda x: x.clone())(x.resolve_neg() if resolve else x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
