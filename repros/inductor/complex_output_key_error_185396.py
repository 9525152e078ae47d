"""Returning the complex view of rotary attention's heads raises `KeyError: 'complex64'`.

https://github.com/pytorch/pytorch/issues/185396

Inductor copies the output to give it eager's strides, and Triton has no complex type. A graph
break, a fallback or a clear "unsupported" message would each count as a fix.
"""

import torch


def run(compile, device="cuda", *, mode="default", swap=True, as_complex=True):
    def heads(x, w):
        q = (x @ w).view(2, 4, 8, 8)
        pairs = (q.transpose(1, 2) if swap else q).reshape(2, 8, 4, 4, 2)
        return torch.view_as_complex(pairs) if as_complex else pairs

    torch.manual_seed(0)
    x, w = torch.randn(2, 4, 64, device=device), torch.randn(64, 64, device=device)
    return compile(heads, mode=mode)(x, w)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn), rtol=1e-4, atol=1e-4)
