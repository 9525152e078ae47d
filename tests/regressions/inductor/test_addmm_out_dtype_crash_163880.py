from relapse import Control, Raises, Releases, regression

test_float32_out = regression(
    issue=163880,
    layer="inductor",
    devices="cuda",
    fails=Raises("TypeError", "'torch.dtype' and 'FakeTensor'", inside="addmm"),
    broken=Releases(),
    measured_from="2.11.0",
    controls={
        "mm_then_add": Control(
            {"fused": False}, workaround="Call `mm` with the `out_dtype`, and add the bias."
        )
    },
)
