from relapse import CodeHas, Control, Needs, Raises, Releases, regression

test_far_slice = regression(
    issue=179333,
    fix=179333,
    layer="inductor",
    devices="cuda",
    fails=Raises("AcceleratorError", "an illegal memory access", during="far_product"),
    broken=Releases(),
    measured_from="2.11.0",
    needs=Needs(sms=68, gpu_memory_gb=10),
    slow=True,
    preconditions=CodeHas("a Triton template ran", "triton_tem_"),
    controls={
        "offset_under_2_pow_31": {"start": 60_000},
        "static": Control({"dynamic": False}, workaround="Keep the inner dimension static."),
    },
)
