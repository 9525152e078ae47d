from relapse import Control, Impact, Raises, Releases, regression

test_signature_of_method = regression(
    issue=190171,
    impact=Impact("project", "Lightning", "https://github.com/pytorch/pytorch/issues/190171"),
    layer="dynamo",
    devices="cpu",
    fails=Raises("AttributeError", "'method' object has no attribute '__dict__'"),
    broken=Releases(since="2.12.0", fixed_in="2.14.0"),
    controls={"plain_method": Control({"wrapped": False})},
)
