from relapse import CudaRange, Mismatch, Releases, regression

test_infinity = regression(
    issue=188545,
    layer="inductor",
    devices="cuda",
    fails=Mismatch(eager="nan", compiled=0),
    broken=Releases(),
    measured_from="2.11.0",
    cuda=CudaRange(
        "measured", gpu="2.11.0", not_emulated="it rests on what eager's own CUDA kernel does"
    ),
    controls={"finite": {"value": 2.0}},
)
