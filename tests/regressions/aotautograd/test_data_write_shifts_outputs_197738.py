from relapse import CudaRange, Mismatch, Releases, regression

test_parameter_then_counter = regression(
    issue=197738,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=Mismatch(aspect="shape", eager=(4,), compiled=()),
    broken=Releases(fixed_in="2.15.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"plain_tensor": {"parameter": False}},
)
