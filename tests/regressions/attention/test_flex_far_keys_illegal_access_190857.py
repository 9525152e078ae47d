from relapse import CudaRange, Needs, Raises, Releases, regression

test_sequence_major_cache = regression(
    issue=190857,
    layer="inductor",
    devices="cuda",
    fails=(
        Raises("AcceleratorError", "an illegal memory access", during="flex_attention"),
        Raises("AcceleratorError", "an illegal memory access", during="backward"),
    ),
    broken=Releases(),
    measured_from="2.9.1",
    cuda=CudaRange("measured", gpu="2.11.0", not_emulated="it needs more than 4 GiB of memory"),
    rtol=0.02,
    atol=0.01,
    needs=Needs(gpu_memory_gb=10),
    slow=True,
    controls={"offset_under_2_pow_31": {"row_stride": 1_000_000}},
)
