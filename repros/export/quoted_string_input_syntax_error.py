"""An exported program that takes a string with an apostrophe cannot be turned into a module.

The string is pasted between quotes, unescaped, into the source of the module's guards.
"""

import torch


def run(export, device="cpu", *, prompt="it's"):
    class Model(torch.nn.Module):
        def forward(self, x, prompt):
            return x + len(prompt)

    inputs = torch.zeros(2, device=device), prompt
    return export(Model(), inputs).module()(*inputs)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.export.export), torch.full((2,), 4.0))
