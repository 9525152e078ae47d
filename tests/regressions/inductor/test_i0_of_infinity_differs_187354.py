from relapse import CudaRange, Mismatch, Releases, regression

test_infinity = regression(
    issue=187354,
    also=187332,
    layer="inductor",
    devices="cuda",
    fails=Mismatch(eager="nan", compiled="inf"),
    broken=Releases(),
    measured_from="2.11.0",
    cuda=CudaRange(
        "measured", gpu="2.11.0", not_emulated="it rests on what eager's own CUDA kernel does"
    ),
    controls={"finite": {"value": 1.0}},
)
