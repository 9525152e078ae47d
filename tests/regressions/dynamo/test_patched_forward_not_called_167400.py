from relapse import Control, CudaRange, Mismatch, Releases, regression

test_patched = regression(
    issue=167400,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=2, compiled=-1),
    broken=Releases(fixed_in="2.12.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    fix=177521,
    controls={
        "outside": Control({"inside": False}, workaround="Patch the module before the call.")
    },
)
