import torch

from relapse import Control, CudaRange, Needs, Raises, Releases, regression

test_bool_cumsum = regression(
    issue=185222,
    fix=185223,
    layer="inductor",
    devices="cuda",
    fails=Raises("CompilationError", "Descriptor block shape must have at least 16 bytes"),
    broken=Releases(fixed_in="2.13.0"),
    measured_from="2.10.0",
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    needs=Needs(torch="2.10.0", capability="9.0", because="tensor descriptors in a scan"),
    controls={
        "int32": {"dtype": torch.int32},
        "no_descriptors": Control(
            compile={"options": {"triton.use_tensor_descriptor": False}},
            workaround="Leave `triton.use_tensor_descriptor` off.",
        ),
    },
)
