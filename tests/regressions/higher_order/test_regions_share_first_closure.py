from relapse import Control, Mismatch, Releases, regression

test_two_closures = regression(
    issue=None,
    layer="dynamo",
    devices="cpu",
    fails=Mismatch("triple", eager=3, compiled=2),
    broken=Releases(since="2.12.0"),
    controls={
        "plain_functions": Control(
            {"regions": False}, workaround="Do not mark closures as regions."
        )
    },
)
