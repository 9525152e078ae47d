import torch

from relapse import Control, Raises, Releases, regression

test_side_stream = regression(
    issue=176486,
    fix=178027,
    layer="dynamo",
    devices="cuda",
    fails=Raises("RuntimeError", r"expected event to be a torch\.Event object"),
    broken=Releases(seen_on=("2.12.0.dev20260317",)),
    measured_from="2.11.0",
    controls={
        "one_stream": Control(
            {"method": "on_one_stream"},
            workaround="Do all the work on one stream.",
        ),
    },
)

test_record_alone = test_side_stream.but(
    function="record_alone",
    controls={"generic_event": {"kind": torch.Event}},
)
