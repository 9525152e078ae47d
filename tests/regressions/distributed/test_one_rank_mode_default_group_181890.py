from relapse import CudaRange, Needs, Raises, Releases, regression

test_default_group = regression(
    issue=181890,
    needs=Needs(torch="2.11.0"),
    measured_from="2.11.0",
    cuda=CudaRange("cpu", gpu="2.11.0", not_emulated="no GPU has shown this bug yet"),
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises("AssertionError", inside="as_proxy", during="total"),
    broken=Releases(since="2.12.0", fixed_in="2.13.0"),
    controls={"every_rank": {"one_rank": False}},
)
