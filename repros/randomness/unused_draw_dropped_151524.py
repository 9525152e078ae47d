"""With fallback_random, an unused draw is dropped, and the next one gets its numbers.

https://github.com/pytorch/pytorch/issues/151524
"""

import torch


def run(compile, device="cpu", *, used=False):
    def draw():
        first = torch.rand(2, device=device)
        second = torch.rand(2, device=device)
        return torch.stack([first, second]) if used else second

    torch.manual_seed(0)
    expected = draw()
    torch.manual_seed(0)
    actual = compile(draw, options={"fallback_random": True})()
    return {"draws": actual, "as in eager": torch.equal(actual, expected)}


if __name__ == "__main__":
    assert run(torch.compile)["as in eager"]
