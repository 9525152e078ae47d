from relapse import Control, Mismatch, Releases, regression

test_negative_padding = regression(
    issue=195582,
    layer="inductor",
    fails=Mismatch(size=30),
    broken=Releases(),
    controls={
        "slice": Control(
            {"pad": False}, workaround="Slice, in place of padding by a negative amount."
        )
    },
)
