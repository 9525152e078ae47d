"""Recording a `torch.cuda.Event` in a compiled function raises, so no side stream can be used.

https://github.com/pytorch/pytorch/issues/176486

A fix must keep the order too. The second call's input comes late and so does the third call's side
stream, so that losing either wait changes the result.
"""

import torch

DELAY = 100_000_000  # GPU cycles


class Overlap(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.side = torch.cuda.Stream()
        self.ready, self.done = torch.cuda.Event(), torch.cuda.Event()

    def forward(self, x, y):
        self.ready.record()
        x = x.sin() * 2
        with torch.cuda.stream(self.side):
            self.ready.wait()
            y = y.sin() * 2
            self.done.record()
        self.done.wait()
        return x + y

    def on_one_stream(self, x, y):
        return x.sin() * 2 + y.sin() * 2


def run(compile, device="cuda", *, method="forward"):
    module, results = Overlap(), []
    forward = compile(getattr(module, method))
    torch.manual_seed(0)
    x, y = (torch.randn(2048, 2048, device=device) for _ in "xy")
    for input_delay, side_delay in ((0, 0), (DELAY, 0), (0, DELAY)):
        with torch.cuda.stream(module.side):
            torch.cuda._sleep(side_delay)
        torch.cuda._sleep(input_delay)
        y.normal_()
        results.append(forward(x, y)[::64, ::64].clone())
        torch.cuda.synchronize()
    return results


def record_alone(compile, device="cuda", *, kind=torch.cuda.Event):
    def mark(x):
        event.record()
        return x + 1

    event = kind()
    return compile(mark)(torch.ones(4, device=device))


if __name__ == "__main__":
    for form in (record_alone, run):
        torch.testing.assert_close(form(torch.compile), form(lambda fn, **_: fn))
