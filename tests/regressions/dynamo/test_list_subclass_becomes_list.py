from relapse import Control, Mismatch, Releases, regression

test_inplace_add = regression(
    issue=None,
    layer="dynamo",
    devices="cpu",
    fails=Mismatch(eager=1, compiled=-1),
    broken=Releases(since="2.9.0", fixed_in="2.15.0"),
    graphless=True,
    controls={"extend": Control({"operator": False}, workaround="Call `extend` in place of `+=`.")},
)
