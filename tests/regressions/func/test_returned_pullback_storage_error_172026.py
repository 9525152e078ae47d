from relapse import Control, CudaRange, Raises, Releases, regression

test_returned = regression(
    issue=172026,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=Raises("NotImplementedError", "Cannot access storage of TensorWrapper"),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "inside": Control(
            {"inside": True}, workaround="Call the pullback inside the compiled function."
        )
    },
)
