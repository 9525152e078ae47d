from relapse import Control, Mismatch, Releases, regression

test_weight_penalty = regression(
    issue=None,
    layer="dynamo",
    devices="cpu",
    fails=Mismatch(eager=1, compiled=2),
    broken=Releases(),
    controls={
        "tied_at_first": Control(
            {"tied_at_first": True}, workaround="Tie weights before the first call."
        )
    },
)
