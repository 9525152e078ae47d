from relapse import Control, Mismatch, Releases, regression

test_output = regression(
    issue=117758,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=-1, compiled=1),
    broken=Releases(),
    same_bug_as=117265,
    controls={
        "hooked_first": Control({"warm_up": False}, workaround="Add hooks before the first call.")
    },
)
