from relapse import CudaRange, Mismatch, Releases, regression

test_is_negative = regression(
    issue=188541,
    same_bug_as=(125557, 185480),
    layer="inductor",
    devices="cuda",
    fails=Mismatch(eager=1, compiled=0),
    broken=Releases(),
    measured_from="2.11.0",
    cuda=CudaRange("measured", gpu="2.11.0", not_emulated="it needs flushed subnormals"),
    controls={"normal_result": {"logit": 80.0}},
)
