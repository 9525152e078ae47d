"""`logsigmoid` of a large float32 is 0, where eager gives a negative subnormal.

https://github.com/pytorch/pytorch/issues/188541

Triton's `log1p` flushes a subnormal result to zero.
"""

import torch


def run(compile, device="cuda", *, logit=90.0):
    x = torch.tensor([logit], device=device)
    return compile(lambda x: torch.nn.functional.logsigmoid(x))(x) < 0


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
