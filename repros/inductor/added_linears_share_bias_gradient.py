"""Under autocast, two linear layers whose results are added get one `.grad` for both biases.

The two gradients are equal, and come back from the compiled graph in the same memory. Each later
backward pass then adds to it twice. GPT-NeoX's parallel residual has this form.
"""

import torch


def run(compile, device="cuda", *, autocast=True):
    first, second = (torch.nn.Linear(5, 5, device=device) for _ in range(2))
    block = compile(lambda x: first(x) + second(x))
    for _ in range(2):
        with torch.autocast(device, torch.bfloat16, enabled=autocast):
            loss = block(torch.ones(2, 4, 5, device=device)).sum()
        loss.backward()
    return first.bias.grad


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
