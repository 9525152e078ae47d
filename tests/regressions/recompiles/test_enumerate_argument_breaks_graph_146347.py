from relapse import Control, Raises, Releases, regression

test_iterated = regression(
    issue=146347,
    layer="dynamo",
    fails=Raises("Unsupported", r"(?s)(__iter__|tp_iter).*enumerate"),
    broken=Releases(),
    controls={"listed": Control({"listed": True}, workaround="Pass a list.")},
)
