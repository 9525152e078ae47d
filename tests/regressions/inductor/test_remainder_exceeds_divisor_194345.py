from relapse import CudaRange, Mismatch, Releases, regression

test_large_quotient = regression(
    issue=194345,
    layer="inductor",
    devices="cuda",
    fails=Mismatch(compiled=166.87),
    broken=Releases(),
    measured_from="2.11.0",
    cuda=CudaRange(
        "measured", gpu="2.11.0", not_emulated="it needs the GPU's approximate division"
    ),
    controls={"small_quotient": {"divisor": 2.0**32}},
)
