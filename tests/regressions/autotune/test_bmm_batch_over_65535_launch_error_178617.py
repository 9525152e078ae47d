from relapse import CodeHas, Control, Needs, Raises, Releases, regression

test_growing_batch = regression(
    issue=178617,
    fix=178617,
    layer="inductor",
    devices="cuda",
    fails=Raises("RuntimeError", "CUDA.*invalid argument", during="<lambda>"),
    broken=Releases(),
    measured_from="2.11.0",
    needs=Needs(sms=68),
    preconditions=CodeHas("a Triton template ran", "triton_tem_"),
    controls={
        "batch_65535": {"batch": 65_535},
        "default_mode": Control(compile={"mode": "default"}, workaround="Leave max-autotune off."),
    },
)
