from relapse import CudaRange, Mismatch, Releases, regression

test_second_call_overlaps = regression(
    issue=139789,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=Mismatch(at=(0,), eager=2, compiled=0),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"overlap_from_the_start": {"separate_first": False}},
)
