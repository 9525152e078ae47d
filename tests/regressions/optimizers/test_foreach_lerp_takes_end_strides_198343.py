from relapse import CudaRange, Raises, Releases, regression

test_transposed_end = regression(
    issue=198343,
    layer="decompositions",
    devices=("cpu", "cuda"),
    fails=Raises(
        "ValueError", r"Cannot view a tensor with shape torch.Size\(\[2, 3\]\) and strides \(1, 2\)"
    ),
    broken=Releases(since="2.14.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", not_emulated="no GPU has shown this bug yet"),
    controls={"small_weight": {"weight": 0.25}},
)
