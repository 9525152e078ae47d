from relapse import Control, Mismatch, Releases, regression

test_after_any = regression(
    issue=None,
    found_from=152262,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=3, compiled=0),
    broken=Releases(),
    controls={
        "generator": Control({"generator": True}, workaround="Give `any` a generator expression.")
    },
)
