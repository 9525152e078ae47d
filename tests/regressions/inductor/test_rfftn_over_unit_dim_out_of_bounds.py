import torch

from relapse import Control, Raises, Releases, regression

test_one_row = regression(
    issue=None,
    layer="inductor",
    devices="cuda",
    fails=Raises("RuntimeError", "setStorage: .* out of bounds", inside="_exec_fft"),
    broken=Releases(),
    measured_from="2.11.0",
    controls={
        "two_rows": {"rows": 2},
        "float32": Control(
            {"dtype": torch.float32}, workaround="Cast to float32 outside the compiled function."
        ),
    },
)
