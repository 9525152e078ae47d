"""Work that starts from a NaN constant is done twice, where any other constant lets it be shared.

https://github.com/pytorch/pytorch/issues/191013

Common subexpressions are found by comparing arguments, and no NaN equals another. So an activation
is quantized anew for each projection that reads it.
"""

import torch


def run(compile, *, fill="nan"):
    def quantize(x):
        return torch.where(x < 0, float(fill), x).round()

    def project(x, weight):
        return quantize(x) * weight[0], quantize(x) * weight[1]

    project = compile(project, backend="aot_eager")
    inputs = torch.ones(2), torch.ones(2, requires_grad=True)
    project(*inputs)
    with torch.autograd.profiler.profile() as profile:
        output = project(*inputs)
    calls = sum(event.name == "aten::round" for event in profile.function_events)
    return {"output": output, "calls": calls}


if __name__ == "__main__":
    assert run(torch.compile)["calls"] == 1
