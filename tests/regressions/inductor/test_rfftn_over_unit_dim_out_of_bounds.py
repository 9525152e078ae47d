import torch

from relapse import Control, CudaRange, Raises, Releases, regression

test_one_row = regression(
    issue=None,
    layer="inductor",
    devices="cuda",
    fails=Raises("RuntimeError", "setStorage: .* out of bounds", inside="_exec_fft"),
    broken=Releases(fixed_in="2.12.1"),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "two_rows": {"rows": 2},
        "float32": Control(
            {"dtype": torch.float32}, workaround="Cast to float32 outside the compiled function."
        ),
    },
)
