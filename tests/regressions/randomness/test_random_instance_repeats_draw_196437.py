from relapse import Control, CudaRange, Mismatch, Releases, regression

test_second_size = regression(
    issue=196437,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch("size 3", eager=98, compiled=50),
    broken=Releases(fixed_in="2.15.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "global_generator": Control(
            {"own_generator": False}, workaround="Call the functions of the `random` module."
        )
    },
)
