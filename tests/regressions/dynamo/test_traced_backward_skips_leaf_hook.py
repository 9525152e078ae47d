from relapse import Control, Mismatch, Releases, regression

test_clipping_hook = regression(
    issue=None,
    layer="dynamo",
    devices="cpu",
    fails=Mismatch(eager=1, compiled=5),
    broken=Releases(since="2.11.0"),
    controls={
        "not_traced": Control({"traced": False}, workaround="Leave `trace_autograd_ops` off.")
    },
)
