from relapse import Control, Mismatch, Releases, regression

test_shape_of_input = regression(
    issue=196717,
    fix=196717,
    layer="dynamo",
    devices="cpu",
    fails=Mismatch(aspect="shape", eager=(2, 3), compiled=(2,)),
    broken=Releases(fixed_in="2.15.0"),
    controls={
        "unpacked": Control({"unpacked": True}, workaround="Write `torch.Tensor(*x.shape)`.")
    },
)
