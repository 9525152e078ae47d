"""Indexing by the result of `searchsorted` trips a device-side assert, with every index in range.

https://github.com/pytorch/pytorch/issues/186536

Reconstructed from the report's prose. The cause may be that of 182343: the boundaries are a slice.
"""

import torch


def run(compile, device="cuda", *, sliced_outside=False):
    def length_of_segment(offsets, ends, rows):
        segment = torch.searchsorted(ends if sliced_outside else offsets[1:], rows, right=True)
        return offsets.diff()[segment]

    offsets, rows = torch.tensor([0, 2, 5, 9], device=device), torch.arange(9, device=device)
    return compile(length_of_segment, dynamic=True)(offsets, offsets[1:].clone(), rows)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
