from relapse import Control, CudaRange, Needs, Raises, Releases, regression

test_timing_events = regression(
    issue=153058,
    fix=185594,
    layer="dynamo",
    devices="cuda",
    fails=Raises("ValueError", "Both events must be recorded"),
    broken=Releases(fixed_in="2.13.0"),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "made_outside": Control(
            {"made_outside": True},
            workaround="Make the events outside the compiled function.",
            needs=Needs(torch="2.10.0", because="Dynamo keeps track of an event"),
        ),
    },
)
