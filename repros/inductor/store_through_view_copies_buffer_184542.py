"""An indexed store through a view of an input copies the whole input, and copies it back.

https://github.com/pytorch/pytorch/issues/184542

The pass that makes stores in-place again gives up on views of inputs. Caches of keys and values are
often written in this way.
"""

import torch


def run(compile, *, through_view=True):
    def store(cache, at, values):
        if through_view:
            cache.view(-1)[at] = values
        else:
            cache[0, at] = values

    cache = torch.zeros(2048, 1024)
    compile(store)(cache, torch.arange(2), torch.ones(2))
    return cache[0, :4].clone()


if __name__ == "__main__":
    from torch._inductor.utils import run_and_get_code

    _, (code,) = run_and_get_code(run, torch.compile)
    assert "empty_strided_cpu((2048" not in code, "it allocates a second buffer"
