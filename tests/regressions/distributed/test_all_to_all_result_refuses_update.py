from relapse import Control, Raises, Releases, regression

test_add = regression(
    issue=None,
    found_from=157479,
    layer="dynamo",
    fails=Raises("RuntimeError", r"is a view and is being modified inplace", during="exchange"),
    broken=Releases(),
    controls={"out_of_place": Control({"inplace": False}, workaround="Update it out of place.")},
)
