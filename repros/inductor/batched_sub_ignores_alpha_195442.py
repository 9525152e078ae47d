"""With batch_aten_sub, subtractions that are batched lose their `alpha`.

https://github.com/pytorch/pytorch/issues/195442
"""

import torch


def run(compile, device="cpu", *, pairs=5):
    def subtract(xs, ys):
        return [x.sub(y, alpha=2) for x, y in zip(xs, ys, strict=True)]

    xs, ys = ([torch.ones(2, 2, device=device) for _ in range(pairs)] for _ in range(2))
    options = {"post_grad_fusion_options": {"batch_aten_sub": {}}}
    return torch.stack(compile(subtract, options=options)(xs, ys))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
