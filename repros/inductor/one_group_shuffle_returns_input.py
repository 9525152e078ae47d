"""`channel_shuffle` with one group returns its input, where eager on the CPU returns a copy.

The decomposition ends in `contiguous`, which copies nothing when the channels stay in order.
"""

import torch
import torch.nn.functional as F


def run(compile, *, groups=1):
    x = torch.ones(1, 4, 2)
    compile(lambda x: F.channel_shuffle(x, groups))(x).zero_()
    return x


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
