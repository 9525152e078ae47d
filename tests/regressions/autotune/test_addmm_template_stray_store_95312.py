from relapse import CodeHas, Control, CudaRange, Mismatch, Needs, Raises, Returns, regression

test_ragged_tiles = regression(
    issue=95312,
    layer="inductor",
    devices="cuda",
    fails=(
        Raises("AcceleratorError", "an illegal memory access", during="add_product"),
        Mismatch("bands"),
    ),
    broken=(),
    measured_from="2.11.0",
    cuda=CudaRange("measured", gpu="2.11.0", not_emulated="no GPU has shown this bug yet"),
    needs=Needs(sms=68),
    preconditions=(
        CodeHas("a Triton template ran", "triton_tem_"),
        Returns("the output lay between two guard bands", "in_a_gap", True),
    ),
    controls={"default_mode": Control(compile={"mode": "default"})},
)
