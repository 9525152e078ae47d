from relapse import CodeHas, Control, CudaRange, Hardware, Mismatch, Needs, Releases, regression

test_widest_tile = regression(
    issue=173068,
    fix=183989,
    layer="inductor",
    devices="cuda",
    fails=Mismatch(count=range(10000, 23121), size=23120),
    broken=Releases(),
    measured_from="2.11.0",
    cuda=CudaRange("measured", gpu="2.11.0", not_emulated="the fault is in Triton's later passes"),
    needs=Needs(sms=68),
    hardware=Hardware("Triton miscompiles the loop, in code made for one architecture", gpu="9.0"),
    preconditions=CodeHas("a Triton template ran", "triton_tem_"),
    controls={
        "1x1": {"kernel": 1},
        "4_warps": {"tile": 256},
        "default_mode": Control(compile={"mode": "default"}, workaround="Leave max-autotune off."),
    },
)
