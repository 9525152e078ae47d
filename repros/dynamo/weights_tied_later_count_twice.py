"""Once two weights are tied, a graph that loops over parameters() counts the shared one twice."""

import torch


def run(compile, device="cpu", *, tied_at_first=False):
    model = torch.nn.Sequential(*(torch.nn.Linear(1, 1, False, device) for _ in range(2)))
    for layer in model:
        torch.nn.init.ones_(layer.weight)
    penalty = compile(lambda: sum(weight.sum() for weight in model.parameters()), backend="eager")
    if not tied_at_first:
        penalty()
    model[1].weight = model[0].weight
    return penalty()


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
