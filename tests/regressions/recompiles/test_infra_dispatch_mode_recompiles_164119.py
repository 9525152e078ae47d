import contextlib

from relapse import Control, CudaRange, Raises, Releases, regression

test_second_call = regression(
    issue=164119,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises("RecompileError", r"guard failure\(s\):\s+- 0/0:\s*$"),
    broken=Releases(fixed_in="2.10.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", not_emulated="no GPU has shown this bug yet"),
    controls={"no_mode": Control({"mode": contextlib.nullcontext})},
)
