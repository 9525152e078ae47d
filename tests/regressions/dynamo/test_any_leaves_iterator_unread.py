from relapse import Control, CudaRange, Mismatch, Releases, regression

test_after_any = regression(
    issue=None,
    found_from=152262,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=3, compiled=0),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "generator": Control({"generator": True}, workaround="Give `any` a generator expression.")
    },
)
