from relapse import CudaRange, Mismatch, Releases, regression

test_permuted_input = regression(
    issue=168381,
    fix=168922,
    layer="decompositions",
    devices=("cpu", "cuda"),
    fails=Mismatch(aspect="stride", compiled=(8, 1, 4)),
    broken=Releases(fixed_in="2.10.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", not_emulated="no GPU has shown this bug yet"),
    controls={"contiguous": {"contiguous": True}},
)
