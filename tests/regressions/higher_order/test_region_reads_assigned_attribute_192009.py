from relapse import Control, Raises, Releases, regression

test_assigned_before_each_call = regression(
    issue=192009,
    layer="dynamo",
    devices="cpu",
    fails=Raises("AssertionError", r"Freevar has no source: node\.op=call_method node\.name=sin"),
    broken=Releases(since="2.12.0"),
    controls={
        "argument": Control({"as_attribute": False}, workaround="Pass the tensor as an argument.")
    },
)
