from relapse import Control, Mismatch, Releases, regression

test_append = regression(
    issue=197896,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=1, compiled=0),
    broken=Releases(),
    controls={
        "made_outside": Control(
            {"made_inside": False}, workaround="Make the object outside the compiled function."
        )
    },
)
