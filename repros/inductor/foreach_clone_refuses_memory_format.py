"""_foreach_clone fails to compile if it is given a memory format, even the default one."""

import torch


def run(compile, *, memory_format=torch.preserve_format):
    def copies(tensors):
        return torch._foreach_clone(tensors, memory_format=memory_format)

    return compile(copies)([torch.ones(2)])


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
