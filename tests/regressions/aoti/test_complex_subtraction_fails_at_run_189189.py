from relapse import CudaRange, Mismatch, Raises, Releases, regression

test_default_alpha = regression(
    issue=189189,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails={
        "2.8.0": Mismatch(aspect="structure", eager="a tensor", compiled=None),
        "2.13.0": Raises("RuntimeError", r"Mismatch between ints consumed and num_ints"),
    },
    broken=Releases(fixed_in="2.15.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"other_alpha": {"alpha": 2}},
)
