from relapse import Mismatch, Releases, regression

test_second_call_overlaps = regression(
    issue=139789,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=Mismatch(at=(0,), eager=2, compiled=0),
    broken=Releases(),
    controls={"overlap_from_the_start": {"separate_first": False}},
)
