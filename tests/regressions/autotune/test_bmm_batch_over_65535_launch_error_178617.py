from relapse import CodeHas, Control, CudaRange, Needs, Raises, Releases, regression

test_growing_batch = regression(
    issue=178617,
    fix=178617,
    layer="inductor",
    devices="cuda",
    fails=Raises("RuntimeError", "CUDA.*invalid argument", during="<lambda>"),
    broken=Releases(fixed_in="2.12.1"),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    needs=Needs(sms=68),
    preconditions=CodeHas("a Triton template ran", "triton_tem_"),
    controls={
        "batch_65535": {"batch": 65_535},
        "default_mode": Control(compile={"mode": "default"}, workaround="Leave max-autotune off."),
    },
)
