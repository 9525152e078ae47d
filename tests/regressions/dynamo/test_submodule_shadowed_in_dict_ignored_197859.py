from relapse import Control, CudaRange, Mismatch, Releases, regression

test_shadowed_between_calls = regression(
    issue=197859,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=-0.5, compiled=0),
    broken=Releases(fixed_in="2.16.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "assignment": Control(
            {"through_dict": False}, workaround="Replace it by ordinary assignment."
        )
    },
)
