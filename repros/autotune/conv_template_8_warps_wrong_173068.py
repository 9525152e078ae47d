"""The Triton convolution template computes wrong values with 8 warps and a kernel over 1x1.

https://github.com/pytorch/pytorch/issues/173068

It shows whenever such a choice wins the benchmark, so the choice is pinned here: the tile of 1024
has 8 warps, and that of 256 has 4.
"""

import torch


@torch.backends.cudnn.flags(enabled=True, allow_tf32=False)
def run(compile, device="cuda", *, kernel=3, tile=1024):
    def convolve(image, weight):
        return torch.nn.functional.conv2d(image, weight, stride=(2, 3), padding=(4, 5))

    one_template = {
        "max_autotune": True,
        "max_autotune_conv_backends": "TRITON",
        "test_configs.autotune_choice_desc_regex": f"BLOCK_K=16, BLOCK_M={tile},",
    }
    torch.manual_seed(0)
    image = torch.randn(2, 33, 34, 41, device=device)
    weight = torch.randn(34, 33, kernel, kernel, device=device)
    return compile(convolve, options=one_template)(image, weight)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn), rtol=0.01, atol=0.01)
