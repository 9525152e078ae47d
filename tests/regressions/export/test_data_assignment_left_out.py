from relapse import Control, Mismatch, Releases, regression

test_input = regression(
    issue=None,
    found_from=174187,
    layer="export",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=2, compiled=1),
    broken=Releases(),
    controls={"copy": Control({"copy": True}, workaround="Use `copy_`.")},
)
