"""Asked for the math back end of attention, a warm cache still runs the flash kernel.

https://github.com/pytorch/pytorch/issues/185449

The cache's key leaves out which back ends are enabled.
"""

import torch
import torch.nn.functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel


def run(compile, device="cpu", *, cache=True):
    def attend(x):
        return F.scaled_dot_product_attention(x, x, x)

    x = torch.ones(1, 1, 2, 8, dtype=torch.float16, device=device)
    for backend in (SDPBackend.FLASH_ATTENTION, SDPBackend.MATH):
        torch.compiler.reset()
        compiled = compile(attend, options={"fx_graph_cache": cache})
        with sdpa_kernel(backend):
            compiled(x)
            with torch.autograd.profiler.profile() as profile:
                compiled(x)
    return {"ran flash": any("flash" in event.name for event in profile.function_events)}


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
