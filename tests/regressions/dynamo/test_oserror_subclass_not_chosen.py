from relapse import Control, Mismatch, Releases, regression

test_missing_file = regression(
    issue=None,
    found_from=198192,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=2, compiled=3),
    broken=Releases(),
    controls={
        "subclass": Control(
            {"kind": "FileNotFoundError"}, workaround="Raise the subclass by its name."
        )
    },
)
