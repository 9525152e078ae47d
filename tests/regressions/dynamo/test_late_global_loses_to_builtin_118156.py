from relapse import Control, CudaRange, Mismatch, Releases, regression

test_defined_between_calls = regression(
    issue=118156,
    found_from=167400,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=-1, compiled=1),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "defined_first": Control(
            {"late": False}, workaround="Define the global before the first call."
        )
    },
)
