from relapse import Control, Raises, Releases, regression

test_partial_key = regression(
    issue=169010,
    layer="dynamo",
    fails=Raises("Unsupported", "Observed exception"),
    broken=Releases(fixed_in="2.10.0"),
    controls={
        "function_key": Control({"bind": False}, workaround="Use the function itself as the key.")
    },
)
