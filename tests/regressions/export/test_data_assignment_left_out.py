from relapse import Control, CudaRange, Mismatch, Releases, regression

test_input = regression(
    issue=None,
    found_from=174187,
    layer="export",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=2, compiled=1),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"copy": Control({"copy": True}, workaround="Use `copy_`.")},
)
