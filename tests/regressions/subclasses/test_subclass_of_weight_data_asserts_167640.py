from relapse import Control, CudaRange, Raises, Releases, regression

test_weight_data = regression(
    issue=167640,
    disputed="Upstream labels it as needing a reproduction, and has closed it.",
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises("AssertionError", r"Tagged\(weight", inside="__init__", during="scale"),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "detach": Control({"detach": True}, workaround="Use `.detach()` in place of `.data`.")
    },
)
