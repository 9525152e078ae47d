from relapse import CudaRange, Impact, Mismatch, Releases, regression

test_subnormal_result = regression(
    issue=125557,
    impact=Impact(
        "project",
        "torchao",
        "https://github.com/pytorch/ao/blob/v0.18.0/torchao/prototype/mx_formats/mx_tensor.py",
    ),
    layer="inductor",
    devices="cuda",
    fails=Mismatch(eager=-127, compiled="-inf"),
    broken=Releases(),
    measured_from="2.11.0",
    cuda=CudaRange("measured", gpu="2.11.0", not_emulated="it needs flushed subnormals"),
    controls={"normal_result": {"exponent": -126.0}},
)
