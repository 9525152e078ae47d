from relapse import Control, CudaRange, Raises, Releases, regression

test_machine = regression(
    issue=186408,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises("TypeError", r"uname_result_base\.__new__\(\) takes 6 positional"),
    broken=Releases(since="2.11.0", fixed_in="2.12.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "read_outside": Control(
            {"inside": False}, workaround="Call it outside the compiled function."
        )
    },
)
