"""With fallback_random, draws are made in the order of their use, and not of the program.

https://github.com/pytorch/pytorch/issues/181136

The scheduler orders them by their data alone, and does not see that they share a generator.
"""

import torch
import torch.nn.functional as F


def run(compile, device="cpu", *, noise_first=True):
    def noisy_convolution():
        if noise_first:
            noise = torch.randn(2, 4, 4, 4, device=device)
        image = torch.randn(2, 3, 4, 4, device=device)
        output = F.conv2d(image, torch.randn(4, 3, 3, 3, device=device), padding=1)
        return output + (noise if noise_first else torch.randn(2, 4, 4, 4, device=device))

    torch.manual_seed(0)
    expected = noisy_convolution()
    torch.manual_seed(0)
    actual = compile(noisy_convolution, options={"fallback_random": True})()
    return {"draws": actual, "as in eager": torch.allclose(actual, expected, atol=0.1)}


if __name__ == "__main__":
    assert run(torch.compile)["as in eager"]
