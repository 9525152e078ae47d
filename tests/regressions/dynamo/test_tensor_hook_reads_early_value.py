from relapse import Control, Mismatch, Releases, regression

test_written_after_registering = regression(
    issue=None,
    layer="dynamo",
    devices="cpu",
    fails=Mismatch(eager=6, compiled=2),
    broken=Releases(since="2.11.0"),
    controls={
        "written_first": Control(
            {"written_later": False}, workaround="Set what the hook reads before you register it."
        )
    },
)
