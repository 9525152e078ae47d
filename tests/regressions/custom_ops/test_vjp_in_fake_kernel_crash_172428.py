from relapse import Control, Raises, Releases, regression

test_fake_kernel = regression(
    issue=172428,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises(
        "TorchRuntimeError", r"Please convert all Tensors to FakeTensors.*GradTrackingTensor"
    ),
    broken=Releases(),
    controls={
        "shape_only": Control(
            {"shape_only": True}, workaround="Have the fake kernel only allocate the result."
        )
    },
)
