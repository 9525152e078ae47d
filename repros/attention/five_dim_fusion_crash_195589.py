"""Hand-written attention on 5-D views, followed by a Linear, crashes Inductor's pattern matcher.

https://github.com/pytorch/pytorch/issues/195589
"""

import torch


def run(compile, device="cpu"):
    def attend(q, k, v):
        q, k, v = (x.view(1, 1, 2, -1, 8) for x in (q, k, v))
        return project((((q @ k.mT) / 8**0.5).softmax(-1) @ v).view(2, 1, 8))

    torch.manual_seed(0)
    project = torch.nn.Linear(8, 8, device=device)
    with torch.no_grad():
        return compile(attend)(*(torch.randn(2, length, 8, device=device) for length in (1, 2, 2)))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
