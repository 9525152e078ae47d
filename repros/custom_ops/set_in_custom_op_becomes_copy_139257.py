"""A custom op that gives its argument another's storage with set_ copies it instead, or fails.

https://github.com/pytorch/pytorch/issues/139257

Functionalization keeps the new values but forgets that the storage was swapped, and replays the
change as a copy_.
"""

import torch


@torch.library.custom_op("repro::share", mutates_args=("target",))
def share(target: torch.Tensor, source: torch.Tensor) -> None:
    target.set_(source)


@share.register_fake
def _(target, source):
    target.set_(source)


def run(compile, device="cpu", *, custom=True, shape=(1, 1)):
    def tie(target, source):
        share(target, source) if custom else target.set_(source)
        return target + 1

    target, source = torch.zeros(shape, device=device), torch.ones(1, 1, device=device)
    compile(tie, backend="aot_eager")(target, source)
    source.add_(1)
    return target.item()


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
