"""The result of `bincount` with weights is taken for integers while the graph is traced.

https://github.com/pytorch/pytorch/issues/186029

So a cast to integers is dropped, and Inductor's kernels read the floats as int64.
"""

import torch


def run(compile, *, weighted=True):
    def whole_counts(bins, weights):
        return bins.bincount(weights if weighted else None).long().clone()

    with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True):
        count = compile(whole_counts, backend="aot_eager")
        return count(torch.tensor([0, 1, 1]), torch.full((3,), 1.5))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
