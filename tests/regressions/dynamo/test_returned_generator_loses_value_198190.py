from relapse import Control, Mismatch, Releases, regression

test_return_value = regression(
    issue=198190,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=7, compiled=None),
    broken=Releases(),
    controls={
        "made_outside": Control(
            {"escapes": False}, workaround="Create the generator outside the compiled function."
        )
    },
)
