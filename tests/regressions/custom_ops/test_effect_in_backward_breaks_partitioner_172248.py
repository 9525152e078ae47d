from relapse import CudaRange, Needs, Raises, Releases, regression

test_backward = regression(
    issue=172248,
    needs=Needs(torch="2.10.0"),
    measured_from="2.10.0",
    cuda=CudaRange("cpu", gpu="2.11.0", not_emulated="no GPU has shown this bug yet"),
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=Raises("AssertionError", r"Node getitem_1 was invalid, but is output", during="<lambda>"),
    broken=Releases(fixed_in="2.11.0"),
    controls={"not_called": {"logged": False}},
)
