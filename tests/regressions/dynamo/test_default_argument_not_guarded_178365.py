from relapse import Control, Impact, Mismatch, Releases, regression

test_second_function = regression(
    issue=178365,
    fix=178420,
    impact=Impact(
        "project", "attention-gym", "https://github.com/meta-pytorch/attention-gym/pull/196"
    ),
    layer="dynamo",
    devices="cpu",
    fails=Mismatch("second", eager=2, compiled=1),
    broken=Releases(since="2.9.0", fixed_in="2.12.0"),
    controls={
        "closure": Control({"as_default": False}, workaround="Capture the value in a closure.")
    },
)
