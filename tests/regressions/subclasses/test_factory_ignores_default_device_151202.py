from relapse import Control, Mismatch, Releases, regression

test_device = regression(
    issue=151202,
    fix=165473,
    layer="dynamo",
    fails=Mismatch(eager="meta", compiled="cpu"),
    broken=Releases(fixed_in="2.12.0"),
    controls={"explicit": Control({"explicit": True}, workaround="Pass `device=`.")},
)
