"""185396 as a report would have it: dozens of outputs, some of them complex or infinite."""

import torch


def attention(x, wq, wk, wv):
    seen = []

    def note(tensor):
        seen.append(tensor)
        return tensor

    def heads(w):
        return note(note(note(x @ w).view(2, 4, 8, 8)).transpose(1, 2))

    def rotate(t):
        pairs = note(torch.view_as_complex(note(t.reshape(2, 8, 4, 4, 2))))
        return note(note(torch.view_as_real(note(pairs * turns))).flatten(3))

    positions = note(torch.arange(4.0, device=x.device))
    angles = note(torch.outer(positions, note(10_000 ** (-positions / 4))))
    turns = note(torch.polar(torch.ones_like(angles), angles))
    q, k, v = rotate(heads(wq)), rotate(heads(wk)), heads(wv)
    mask = note(torch.full((4, 4), -torch.inf, device=x.device).triu(1))
    scores = note(note(q @ k.mT / 8**0.5) + mask)
    note(note(note(scores.softmax(-1)) @ v).transpose(1, 2).reshape(2, 4, 64))
    return tuple(seen)


inputs = [torch.randn(2, 4, 64, device="cuda"), *torch.randn(3, 64, 64, device="cuda") / 8]
print("eager gives", len(attention(*inputs)), "outputs")
try:
    print("compiled gives", len(torch.compile(attention, mode="max-autotune")(*inputs)))
except Exception as error:
    print(f"Crashed with {type(error).__name__}: {error}")
