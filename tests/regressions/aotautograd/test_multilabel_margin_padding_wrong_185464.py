from relapse import CudaRange, Mismatch, Releases, regression

test_padded = regression(
    issue=185464,
    fix=189552,
    layer="decompositions",
    devices=("cpu", "cuda"),
    fails=Mismatch("loss, gradient", eager=1, compiled=1.16667),
    broken=Releases(fixed_in="2.14.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"unpadded": {"labels": (0, 1, 1)}},
)
