from relapse import Control, Raises, Releases, regression

test_returned = regression(
    issue=172026,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=Raises("NotImplementedError", "Cannot access storage of TensorWrapper"),
    broken=Releases(),
    controls={
        "inside": Control(
            {"inside": True}, workaround="Call the pullback inside the compiled function."
        )
    },
)
