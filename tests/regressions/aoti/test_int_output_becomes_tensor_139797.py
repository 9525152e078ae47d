from relapse import CudaRange, Mismatch, Releases, regression

test_int_output = regression(
    issue=139797,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch(aspect="structure", eager=3, compiled="a tensor"),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"tensor": {"as_tensor": True}},
)
