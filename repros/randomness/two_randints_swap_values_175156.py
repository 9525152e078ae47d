"""With fallback_random, two calls of randint get each other's numbers.

https://github.com/pytorch/pytorch/issues/175156

reorder_for_locality takes them for pure operators, and moves one past the other.
"""

import torch


def run(compile, device="cpu", *, reorder=True):
    def draw():
        first = torch.randint(100, (4,), device=device)
        second = torch.randint(100, (4,), device=device)
        return second * 100 + first

    compiled = compile(draw, options={"fallback_random": True, "reorder_for_locality": reorder})
    torch.manual_seed(0)
    expected = draw()
    torch.manual_seed(0)
    actual = compiled()
    return {"draws": actual, "as in eager": torch.equal(actual, expected)}


if __name__ == "__main__":
    assert run(torch.compile)["as in eager"]
