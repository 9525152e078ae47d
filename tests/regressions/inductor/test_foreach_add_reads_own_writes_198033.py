from relapse import Control, Mismatch, Releases, regression

test_own_flip = regression(
    issue=198033,
    layer="inductor",
    fails=Mismatch(count=16, size=32, eager=2, compiled=3),
    broken=Releases(fixed_in="2.15.0"),
    controls={"plain_add": Control({"foreach": False}, workaround="Use a plain `add_`.")},
)
