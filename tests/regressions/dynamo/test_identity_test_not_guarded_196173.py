from relapse import Control, Mismatch, Releases, regression

test_alternating = regression(
    issue=196173,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=1, compiled=-1),
    broken=Releases(),
    controls={
        "strings": Control({"named": True}, workaround="Keep the state in a string or a flag.")
    },
)
