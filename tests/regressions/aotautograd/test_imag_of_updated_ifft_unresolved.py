from relapse import Control, CudaRange, Raises, Releases, regression

test_scaled = regression(
    issue=None,
    found_from=(145093, 160773, 163929),
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=Raises(
        "RuntimeError", "view_as_real doesn't work on unresolved conjugated", during="scaled"
    ),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"out_of_place": Control({"inplace": False}, workaround="Use `mul`, out of place.")},
)
