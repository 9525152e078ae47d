from relapse import Control, CudaRange, Raises, Releases, regression

test_dynamic_sizes = regression(
    issue=188151,
    fix=189525,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises("RuntimeError", r"stride is not a simple accumulative multiplication"),
    broken=Releases(fixed_in="2.14.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "static": Control(compile={"dynamic": False}, workaround="Compile with `dynamic=False`.")
    },
)
