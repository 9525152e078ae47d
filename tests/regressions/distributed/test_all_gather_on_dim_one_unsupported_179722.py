from relapse import Raises, Releases, regression

test_second_dim = regression(
    issue=179722,
    layer="dynamo",
    fails=Raises("Unsupported", r"`_maybe_view_chunk_cat`"),
    broken=Releases(since="2.11.0", fixed_in="2.13.0"),
    controls={"first_dim": {"dim": 0}},
)
