from relapse import Mismatch, Releases, regression

test_halved_scale = regression(
    issue=197039,
    layer="aotautograd",
    fails=Mismatch(eager=5, compiled=3),
    broken=Releases(),
    controls={"input_kept": {"overwrite": False}},
)
