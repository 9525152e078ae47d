import torch

from relapse import Control, CudaRange, Needs, Raises, Releases, regression

test_cast = regression(
    issue=151018,
    fix=184115,
    layer="inductor",
    devices="cuda",
    fails={
        "2.8.0": Raises("CompilationError", r"tmp0\.to\(tl\.float8e5\)\s+\^"),
        "2.9.0": Raises("CompilationError", "cannot cast int32.* to .*fp8e5"),
    },
    broken=Releases(fixed_in="2.13.0"),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    needs=Needs(capability="8.9", because="float8"),
    controls={
        "from_float32": Control(
            {"dtype": torch.float32}, workaround="Cast to float32 outside the compiled function."
        ),
    },
)
