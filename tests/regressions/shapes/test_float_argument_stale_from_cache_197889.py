from relapse import Control, CudaRange, Mismatch, Releases, regression

test_third_call = regression(
    issue=197889,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=Mismatch("call 3", pattern=r"eager 1\.525\d+, compiled 1\.541\d+"),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "static": Control(compile={"dynamic": False}, workaround="Compile with `dynamic=False`.")
    },
)
