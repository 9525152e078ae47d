from relapse import Control, CudaRange, Mismatch, Releases, regression

test_negative_digits = regression(
    issue=198064,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=10, compiled=13),
    broken=Releases(fixed_in="2.16.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "static": Control(compile={"dynamic": False}, workaround="Compile with `dynamic=False`.")
    },
)
