from relapse import CudaRange, Raises, Releases, regression

test_already_subclass = regression(
    issue=167635,
    fix=170871,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises("AssertionError", r"invalid class type .*Tagged"),
    broken=Releases(fixed_in="2.11.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", not_emulated="no GPU has shown this bug yet"),
    controls={"plain_input": {"tagged": False}},
)
