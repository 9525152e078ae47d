from relapse import Control, CudaRange, Mismatch, Raises, Releases, regression

test_strided_slice = regression(
    issue=197431,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails={
        "2.8.0": Mismatch("values_in_storage", eager=6, compiled=3),
        "2.15.0": Raises("NotImplementedError", r"requires 6 elements but buf\d+ holds only 3"),
    },
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "whole_tensor": Control(
            {"step": 1}, workaround="Call `as_strided` on the base, not on a slice of it."
        )
    },
)
