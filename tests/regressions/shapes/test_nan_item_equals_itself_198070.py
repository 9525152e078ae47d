from relapse import Control, Mismatch, Releases, regression

test_self_comparison = regression(
    issue=198070,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=1, compiled=0),
    broken=Releases(),
    controls={
        "no_capture": Control({"capture": False}, workaround="Leave `capture_scalar_outputs` off.")
    },
)
