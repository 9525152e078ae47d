"""Silent bugs of the suite, each as a few lines that follow one layer of a real model."""

from collections import OrderedDict

import torch
from torch.nn import functional


class Carrier(torch.nn.Module):
    """`layer`, and then the method `bug_<number>` on what it gives."""

    def __init__(self, layer, number):
        super().__init__()
        self.layer, self.number, self.activation = layer, number, torch.nn.ReLU()
        self.register_buffer("previous", torch.zeros(2, 16))
        self.register_buffer("current", torch.ones(2, 16))
        self.register_buffer("window", torch.arange(64.0).view(4, 16))
        self.register_buffer("levels", torch.tensor([200, 250], dtype=torch.uint8))
        self.register_buffer("labels", torch.tensor([[0, 1, -1]]))
        self.recent = OrderedDict(a=1, b=2)

    def forward(self, x):
        return getattr(self, f"bug_{self.number}")(self.layer(x))

    def between_steps(self):
        if self.number == 197859:
            vars(self)["activation"] = torch.nn.Softsign()

    def bug_198131(self, y):
        self.previous[0:, :] = self.current[0:, :]
        self.current.add_(1)
        return y

    def bug_196468(self, y):
        q, k, v = (part.contiguous() for part in y.detach().view(3, 2, -1, 4, 8)[:, :, :4])
        mixed = (q @ k.transpose(-2, -1)).div(3.0).softmax(1) @ v
        return y + mixed.square().mean()

    def bug_189518(self, y):
        self.positions = torch.ones(3, dtype=torch.bool).cumsum(0, dtype=torch.float32)
        return y

    def bug_198033(self, y):
        torch._foreach_add_([self.current], [self.current.flip(0)])
        return y

    def bug_198094(self, y):
        self.flushed = self.current.slice_scatter(y.detach()[0, :1, :16], end=1)
        self.current.zero_()
        return y

    def bug_197829(self, y):
        self.window[1:] = self.window[:-1].clone()
        return y

    def bug_187018(self, y):
        negated = -self.levels.abs()
        return y * (torch.cat([negated, negated]).sum() / 124)

    def bug_195422(self, y):
        functional.dropout(self.previous, training=False).add_(1)
        return y

    def bug_197888(self, y):
        volumes = y[:, :2, :32].reshape(-1, 2, 2, 4, 4)
        volumes = volumes.contiguous(memory_format=torch.channels_last_3d)
        peaks = functional.adaptive_max_pool3d(volumes, (1, 2, 2))
        return y + peaks.reshape(-1, 1, 8).repeat(1, 1, y.shape[-1] // 8)

    def bug_185464(self, y):
        return y + functional.multilabel_margin_loss(y[0, :1, :3], self.labels)

    def bug_198189(self, y):
        self.recent.move_to_end("a")
        return y

    def bug_197859(self, y):
        return self.activation(y)


NUMBERS = [int(name[4:]) for name in vars(Carrier) if name.startswith("bug_")]
OF_TRACING = (198189, 197859)  # these are Dynamo's, so no graph shows them


def hide(number, model):
    """Behind the model's first linear layer. Returns what to call between two steps."""
    name, layer = next(pair for pair in model.named_modules() if type(pair[1]) is torch.nn.Linear)
    carrier = Carrier(layer, number)
    model.set_submodule(name, carrier)
    return carrier.between_steps
