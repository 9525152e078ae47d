"""The backward of flex attention does not compile if `score_mod` uses a learned 0-d tensor.

https://github.com/pytorch/pytorch/issues/145208
"""

import torch
from torch.nn.attention.flex_attention import flex_attention


def run(compile, device="cuda", *, learned=True, dense=False):
    def attend(q, k, v):
        return flex_attention(q, k, v, lambda score, *_: score * temperature)

    if dense:  # the reference, since eager flex attention has no such backward either

        def attend(q, k, v):
            return (q @ k.mT / 4 * temperature).softmax(-1) @ v

    torch.manual_seed(0)
    q, k, v = (torch.randn(1, 1, 128, 16, device=device, requires_grad=True) for _ in "qkv")
    temperature = torch.tensor(0.5, device=device, requires_grad=learned)
    compile(attend, fullgraph=True)(q, k, v).square().sum().backward()
    return {"q": q.grad, "temperature": temperature.grad}


if __name__ == "__main__":
    expected = run(lambda fn, **_: fn, dense=True)
    torch.testing.assert_close(run(torch.compile), expected, rtol=1e-3, atol=1e-3)
