"""An attribute set on an instance of a namedtuple's subclass is gone after the call.

https://github.com/pytorch/pytorch/issues/161610
"""

from collections import namedtuple

import torch


class Point(namedtuple("Point", "x y")):
    pass


def run(compile, device="cpu", *, container=Point):
    def annotate(point):
        point.total = point.x + point.y
        return point

    return compile(annotate, backend="eager")(
        container(x=torch.ones(2, device=device), y=torch.ones(2, device=device))
    ).total


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
