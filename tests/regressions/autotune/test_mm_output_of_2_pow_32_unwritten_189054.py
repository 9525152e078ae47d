from relapse import CodeHas, Control, CudaRange, Mismatch, Needs, Releases, regression

test_huge_output = regression(
    issue=189054,
    layer="inductor",
    devices="cuda",
    fails=Mismatch(count=range(60, 65), size=64),
    broken=Releases(fixed_in="2.12.1"),
    measured_from="2.10.0",
    cuda=CudaRange("report", gpu="2.11.0", not_emulated="it needs more than 4 GiB of memory"),
    needs=Needs(sms=68, capability="8.0", gpu_memory_gb=10),
    slow=True,
    preconditions=CodeHas("a Triton template ran", "triton_tem_"),
    controls={
        "half_the_rows": {"rows": 2**15},
        "default_mode": Control(compile={"mode": "default"}, workaround="Leave max-autotune off."),
    },
)
