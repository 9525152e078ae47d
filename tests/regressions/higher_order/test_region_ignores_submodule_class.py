from relapse import Control, Mismatch, Releases, regression

test_two_activations = regression(
    issue=None,
    layer="dynamo",
    devices="cpu",
    fails=Mismatch(eager=0.5, compiled=0),
    broken=Releases(since="2.12.0"),
    controls={
        "plain_blocks": Control(
            {"regions": False}, workaround="Mark only blocks that are alike as regions."
        )
    },
)
