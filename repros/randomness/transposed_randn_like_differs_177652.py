"""With fallback_random, randn_like of a transposed tensor does not give eager's numbers.

https://github.com/pytorch/pytorch/issues/177652
"""

import torch


def run(compile, *, transposed=True):
    def noise(x):
        return torch.randn_like(x)

    x = torch.zeros(4, 4).t() if transposed else torch.zeros(4, 4)
    torch.manual_seed(0)
    expected = noise(x)
    torch.manual_seed(0)
    actual = compile(noise, options={"fallback_random": True})(x)
    return {"draws": actual, "as in eager": torch.equal(actual, expected)}


if __name__ == "__main__":
    assert run(torch.compile)["as in eager"]
