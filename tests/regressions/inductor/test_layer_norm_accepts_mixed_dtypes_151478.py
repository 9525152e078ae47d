from relapse import CudaRange, Mismatch, Raises, Releases, regression

test_bfloat16_input = regression(
    issue=151478,
    layer="decompositions",
    devices="cuda",
    fails=Mismatch(aspect="raises"),
    broken=Releases(),
    measured_from="2.11.0",
    cuda=CudaRange(
        "measured", gpu="2.11.0", not_emulated="it rests on what eager's own CUDA kernel does"
    ),
    eager_raises=Raises("RuntimeError", "expected scalar type|weight to be of same shape"),
    controls={"wrong_length": {"weights": 5}},
)
