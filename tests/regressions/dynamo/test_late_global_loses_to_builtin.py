from relapse import Control, Mismatch, Releases, regression

test_defined_between_calls = regression(
    issue=None,
    found_from=167400,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=-1, compiled=1),
    broken=Releases(),
    controls={
        "defined_first": Control(
            {"late": False}, workaround="Define the global before the first call."
        )
    },
)
