from relapse import CudaRange, Mismatch, Releases, regression

test_sequence_offsets = regression(
    issue=189895,
    fix=189896,
    layer="inductor",
    devices="cuda",
    fails=Mismatch(eager=0, compiled=16384),
    broken=Releases(fixed_in="2.14.1"),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"short": {"length": 128}},
)
