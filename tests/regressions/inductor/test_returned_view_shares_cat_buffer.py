from relapse import Control, Mismatch, Releases, regression

test_flattened = regression(
    issue=None,
    found_from=185535,
    layer="inductor",
    fails=Mismatch(eager=2, compiled=0),
    broken=Releases(),
    controls={
        "unflattened": Control(
            {"flattened": False}, workaround="Take the view outside the compiled function."
        )
    },
)
