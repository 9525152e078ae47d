from relapse import CudaRange, Mismatch, Releases, regression

test_is_negative = regression(
    issue=185480,
    same_bug_as=125557,
    layer="inductor",
    devices="cuda",
    fails=Mismatch(eager=1, compiled=0),
    broken=Releases(),
    measured_from="2.11.0",
    cuda=CudaRange("measured", gpu="2.11.0", not_emulated="it needs flushed subnormals"),
    disputed="The proposed fix keeps subnormals only under `emulate_precision_casts`.",
    controls={"normal_input": {"value": -1e-30}},
)
