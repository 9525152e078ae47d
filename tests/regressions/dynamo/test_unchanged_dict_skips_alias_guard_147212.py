from relapse import Control, Mismatch, Releases, regression

test_alias_ends = regression(
    issue=147212,
    layer="dynamo",
    fails=Mismatch(eager=0, compiled=2),
    broken=Releases(fixed_in="2.9.0"),
    controls={"new_dict": Control({"same_dict": False}, workaround="Pass a new dict each time.")},
)

test_alias_begins = test_alias_ends.but(
    function="update",
    fails=Mismatch(eager=6, compiled=5),
    broken=Releases(since="2.9.0", fixed_in="2.12.0"),
)
