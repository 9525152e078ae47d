"""The C++ BMM template dies on an assertion when attention returns its intermediate scores.

https://github.com/pytorch/pytorch/issues/185405

The report also had complex rotary embeddings, which play no part.
"""

import torch


def run(compile):
    def attend(q, k, bias):
        scores = q @ k.mT
        scaled = scores / 3
        biased = scaled + bias
        return scores, scaled, biased, biased.softmax(-1)

    torch.manual_seed(0)
    q, k = torch.randn(2, 2, 8, 4, 8)
    options = {"max_autotune": True, "max_autotune_gemm_backends": "CPP"}
    return compile(attend, options=options)(q, k, torch.randn(4, 4))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
