from relapse import Control, CudaRange, Needs, Raises, Releases, regression

test_data = regression(
    issue=170673,
    layer="export",
    devices=("cpu", "cuda"),
    fails=Raises("RuntimeError", "found a fake tensor in the exported program constant"),
    broken=Releases(),
    needs=Needs(torch="2.10.0", because="older releases return a fake tensor, which has no values"),
    measured_from="2.10.0",
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "detach": Control({"detach": True}, workaround="Use `detach()` in place of `.data`.")
    },
)
