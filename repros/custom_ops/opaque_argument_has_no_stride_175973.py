"""A custom operator that needs a fixed order of strides cannot take an opaque object.

https://github.com/pytorch/pytorch/issues/175973

Inductor asks each argument for its strides, whether or not it is a tensor.
"""

import torch
from torch._library.opaque_object import get_opaque_type_name, register_opaque_type
from torch._opaque_base import OpaqueBase


class Name(OpaqueBase):
    def __init__(self, text):
        self.text = text

    def __eq__(self, other):
        return self.text == other.text

    def __hash__(self):
        return hash(self.text)

    def __fx_repr__(self):
        return f"Name({self.text!r})", {"Name": Name}


register_opaque_type(Name, typ="value", hoist=True)
library = torch.library.Library("relapse", "FRAGMENT")
tags = {"fixed": torch.Tag.needs_fixed_stride_order, "flexible": torch.Tag.flexible_layout}
for op, tag in tags.items():
    library.define(f"{op}(Tensor x, {get_opaque_type_name(Name)} name) -> Tensor", tags=[tag])
    library.impl(op, lambda x, name: x * 2, "CPU")
    library.impl(op, lambda x, name: torch.empty_like(x), "Meta")


def run(compile, *, fixed=True):
    op = torch.ops.relapse.fixed if fixed else torch.ops.relapse.flexible
    return compile(lambda x, name: op(x, name), fullgraph=True)(torch.ones(2), Name("layer"))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
