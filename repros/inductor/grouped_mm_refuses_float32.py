"""A grouped matmul in float32 runs in eager, and fails to compile.

The fake kernel takes only bfloat16. So transformers leaves this operator out of its mixtures
of experts whenever they are compiled in another dtype.
"""

import torch


def run(compile, *, dtype=torch.float32):
    def experts(tokens, weights, ends):
        return torch._grouped_mm(tokens, weights, offs=ends)

    tokens, weights = torch.ones(4, 8, dtype=dtype), torch.ones(2, 8, 8, dtype=dtype)
    return compile(experts, backend="eager")(tokens, weights, torch.tensor([1, 4]).int())


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
