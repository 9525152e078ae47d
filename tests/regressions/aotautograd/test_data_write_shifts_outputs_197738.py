from relapse import Mismatch, Releases, regression

test_parameter_then_counter = regression(
    issue=197738,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=Mismatch(aspect="shape", eager=(4,), compiled=()),
    broken=Releases(fixed_in="2.15.0"),
    controls={"plain_tensor": {"parameter": False}},
)
