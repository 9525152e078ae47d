from relapse import Control, Mismatch, Releases, regression

test_old_view = regression(
    issue=94773,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=0, compiled=1),
    broken=Releases(),
    disputed="It was closed as a mistake in its example, which reused one tensor for both runs.",
    controls={"clone": Control({"clone": True}, workaround="Keep a clone in place of the view.")},
)
