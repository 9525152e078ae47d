from relapse import CudaRange, Raises, Releases, regression

test_four_dims = regression(
    issue=106623,
    layer="inductor",
    devices="cuda",
    fails=Raises("AssertionError", r"Error in op: torch\.ops\.aten\._fft_c2c"),
    broken=Releases(),
    measured_from="2.11.0",
    cuda=CudaRange("measured", gpu="2.11.0", not_emulated="it needs cuFFT"),
    controls={"three_dims": {"dims": (2, 3, 4)}},
)
