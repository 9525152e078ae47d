from relapse import Control, CudaRange, Mismatch, Raises, Releases, regression

test_row = regression(
    issue=198095,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=Mismatch(count=2, size=2, largest=4),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"clone": Control({"clone": True}, workaround="Return a clone of the view.")},
)

test_flattened = test_row.but(
    arguments={"flatten": True},
    fails=Raises("AssertionError", r"incorrect out shape after application of ViewMeta sequence"),
)
