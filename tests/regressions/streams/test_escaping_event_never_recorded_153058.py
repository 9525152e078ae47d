from relapse import Control, Raises, Releases, regression

test_timing_events = regression(
    issue=153058,
    fix=185594,
    layer="dynamo",
    devices="cuda",
    fails=Raises("ValueError", "Both events must be recorded"),
    broken=Releases(),
    measured_from="2.11.0",
    controls={
        "made_outside": Control(
            {"made_outside": True}, workaround="Make the events outside the compiled function."
        ),
    },
)
