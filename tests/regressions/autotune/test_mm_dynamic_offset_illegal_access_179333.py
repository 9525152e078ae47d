from relapse import CodeHas, Control, CudaRange, Needs, Raises, Releases, regression

test_far_slice = regression(
    issue=179333,
    fix=179333,
    layer="inductor",
    devices="cuda",
    fails=Raises("AcceleratorError", "an illegal memory access", during="far_product"),
    broken=Releases(),
    measured_from="2.11.0",
    cuda=CudaRange("measured", gpu="2.11.0", not_emulated="it needs more than 4 GiB of memory"),
    needs=Needs(sms=68, gpu_memory_gb=10),
    slow=True,
    preconditions=CodeHas("a Triton template ran", "triton_tem_"),
    controls={
        "offset_under_2_pow_31": {"start": 60_000},
        "static": Control({"dynamic": False}, workaround="Keep the inner dimension static."),
    },
)
