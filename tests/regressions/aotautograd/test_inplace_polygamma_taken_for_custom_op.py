from relapse import Control, CudaRange, Raises, Releases, regression

test_trigamma = regression(
    issue=None,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=Raises("RuntimeError", r"output has alias annotations: aten::polygamma_"),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "out_of_place": Control({"inplace": False}, workaround="Use `polygamma`, out of place.")
    },
)
