from relapse import Control, Mismatch, Releases, regression

test_wrapper = regression(
    issue=172732,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=4, compiled=2),
    broken=Releases(fixed_in="2.11.0"),
    controls={
        "plain_wrapper": Control({"wraps": False}, workaround="Leave out `functools.wraps`.")
    },
)
