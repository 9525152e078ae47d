import torch

from relapse import Control, CudaRange, Needs, Raises, Releases, regression

test_side_stream = regression(
    issue=176486,
    fix=178027,
    layer="dynamo",
    devices="cuda",
    fails=Raises("RuntimeError", r"expected event to be a torch\.Event object"),
    broken=Releases(seen_on=("2.12.0.dev20260317",)),
    measured_from="2.11.0",
    cuda=CudaRange(
        "measured", gpu="2.11.0", not_emulated="it launches a kernel written in CUDA C++"
    ),
    controls={
        "one_stream": Control(
            {"method": "on_one_stream"},
            workaround="Do all the work on one stream.",
        ),
    },
)

test_record_alone = test_side_stream.but(
    function="record_alone",
    fails={
        "2.10.0": Raises("RuntimeError", "Event device type CPU does not match"),
        "2.11.0": test_side_stream.fails,
    },
    controls={
        "generic_event": Control(
            {"kind": torch.Event},
            needs=Needs(torch="2.10.0", because="Dynamo keeps track of an event"),
        )
    },
    broken=Releases(since="2.10.0", fixed_in="2.12.1", seen_on=("2.12.0.dev20260317",)),
    measured_from="2.8.0",
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
)
