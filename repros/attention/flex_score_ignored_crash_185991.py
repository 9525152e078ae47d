"""The backward of flex attention does not compile if `score_mod` ignores the score.

https://github.com/pytorch/pytorch/pull/185991

The gradient of such a function is None, where Inductor expects a buffer.
"""

import torch
from torch.nn.attention.flex_attention import flex_attention


def run(compile, device="cuda", *, uses_score=False, dense=False):
    def by_distance(score, batch, head, i, j):
        nearness = (i - j).abs() / -8
        return score + nearness if uses_score else nearness

    def attend(q, k, v):
        return flex_attention(q, k, v, by_distance)

    if dense:  # the reference, since eager flex attention has no such backward either

        def attend(q, k, v):
            i = torch.arange(128, device=q.device)
            return by_distance(q @ k.mT / 4, 0, 0, i[:, None], i).softmax(-1) @ v

    torch.manual_seed(0)
    q, k, v = (torch.randn(1, 1, 128, 16, device=device, requires_grad=True) for _ in "qkv")
    loss = compile(attend, fullgraph=True)(q, k, v).square().sum()
    return torch.autograd.grad(loss, (q, k, v), materialize_grads=True)


if __name__ == "__main__":
    expected = run(lambda fn, **_: fn, dense=True)
    torch.testing.assert_close(run(torch.compile), expected, rtol=1e-3, atol=1e-3)
