"""A generator that loops over a list does not visit the items that it appends.

https://github.com/pytorch/pytorch/issues/175855
"""

import torch


def run(compile, device="cpu", *, by_index=False):
    def total(x):
        queue = [x]

        def walk():
            for entry in range(3) if by_index else queue:
                item = queue[entry] if by_index else entry
                if len(queue) < 3:
                    queue.append(item + 1)
                yield item

        return sum(list(walk()))

    return compile(total, backend="eager")(torch.ones(1, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
