from relapse import Control, CudaRange, Mismatch, Raises, Releases, regression

test_same_shape = regression(
    issue=139257,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=2, compiled=1),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"builtin": Control({"custom": False}, workaround="Call `set_` outside the op.")},
)

test_other_shape = test_same_shape.but(
    arguments={"shape": (0,)},
    fails=Raises("RuntimeError", "the requested shape has too few dimensions", during="tie"),
)
