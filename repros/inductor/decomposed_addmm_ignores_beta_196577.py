"""With decompose_mm_pass, addmm ignores `beta` and `alpha`.

https://github.com/pytorch/pytorch/issues/196577

The pass replaces it with `bias + a @ b`, whatever its coefficients.
"""

import torch


def run(compile, device="cpu", *, beta=0):
    rows = 1 if device == "cpu" else 10240  # The pass takes only these shapes.
    a, b = torch.ones(rows, 24, device=device), torch.ones(24, 24, device=device)
    options = {"post_grad_fusion_options": {"decompose_mm_pass": {}}}
    addmm = compile(lambda bias, a, b: torch.addmm(bias, a, b, beta=beta), options=options)
    return addmm(torch.full((24,), 10.0, device=device), a, b)[0]


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
