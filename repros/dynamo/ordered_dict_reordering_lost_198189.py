"""move_to_end on an OrderedDict that was passed in has no effect.

https://github.com/pytorch/pytorch/issues/198189
"""

from collections import OrderedDict

import torch


def run(compile, device="cpu", *, reinsert=False):
    def touch(x, cache):
        if reinsert:
            cache["a"] = cache.pop("a")
        else:
            cache.move_to_end("a")
        return x + 1

    cache = OrderedDict(a=1, b=2)
    compile(touch, backend="eager")(torch.ones(2, device=device), cache)
    return "".join(cache)


if __name__ == "__main__":
    assert run(torch.compile) == "ba"
