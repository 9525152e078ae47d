from relapse import Control, Mismatch, Releases, regression

test_double = regression(
    issue=163064,
    layer="dynamo",
    devices="cpu",
    fails=Mismatch(aspect="dtype", eager="torch.float64", compiled="torch.float32"),
    broken=Releases(fixed_in="2.12.0"),
    controls={"new_parameter": Control({"in_place": False})},
)
