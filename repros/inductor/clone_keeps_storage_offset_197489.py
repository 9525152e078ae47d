"""The clone of a slice keeps the slice's storage offset, where eager's starts at zero.

https://github.com/pytorch/pytorch/issues/197489

remove_noop_ops drops a clone with its source's sizes and strides, and does not compare offsets.
"""

import torch


def run(compile, device="cpu", *, start=1):
    @torch.library.custom_op("repro::offset", mutates_args=())
    def offset(x: torch.Tensor) -> torch.Tensor:
        return x.new_full((), x.storage_offset())

    offset.register_fake(lambda x: x.new_empty(()))
    return compile(lambda x: offset(x[start:].clone()))(torch.ones(4, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
