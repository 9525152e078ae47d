from relapse import CudaRange, Mismatch, Releases, regression

test_times_one = regression(
    issue=197893,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch("output", aspect="aliasing", compiled="shares memory with input"),
    broken=Releases(since="2.14.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", not_emulated="no GPU has shown this bug yet"),
    controls={"times_two": {"factor": 2.0}},
)
