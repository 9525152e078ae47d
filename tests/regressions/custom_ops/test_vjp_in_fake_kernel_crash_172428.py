from relapse import Control, CudaRange, Raises, Releases, regression

test_fake_kernel = regression(
    issue=172428,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises(
        "TorchRuntimeError", r"Please convert all Tensors to FakeTensors.*GradTrackingTensor"
    ),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "shape_only": Control(
            {"shape_only": True}, workaround="Have the fake kernel only allocate the result."
        )
    },
)
