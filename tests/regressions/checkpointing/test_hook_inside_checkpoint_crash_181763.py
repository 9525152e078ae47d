from relapse import Control, Mismatch, Raises, Releases, regression

test_hook_on_input = regression(
    issue=181763,
    layer="dynamo",
    devices="cpu",
    fails={
        "2.11.0": Raises("AssertionError", "Attempting to move a Node into a different Graph"),
        "2.13.0": Mismatch(eager=10.5094, compiled=3.50312),
    },
    broken=Releases(since="2.11.0"),
    controls={"no_checkpoint": Control({"checkpointed": False})},
)
