from relapse import Control, Mismatch, Needs, Releases, regression

test_shift_down = regression(
    issue=None,
    found_from=197829,
    layer="inductor",
    fails=Mismatch(count=32, size=64, eager=32, compiled=0),
    broken=Releases(),
    controls={
        "literal_bound": Control(
            {"literal": True},
            workaround="Write a bound as a literal.",
            needs=Needs(torch="2.15.0", because="a literal bound fails too until 197829 is fixed"),
        ),
        "other_tensor": Control({"in_place": False}, workaround="Shift into another tensor."),
    },
)
