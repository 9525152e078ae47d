from relapse import Control, Mismatch, Releases, regression

test_second_sample = regression(
    issue=180848,
    also=(179931, 180956),
    layer="inductor",
    devices="cuda",
    fails=Mismatch(count=1, size=2, at=(1,)),
    broken=Releases(),
    measured_from="2.11.0",
    controls={
        "32_channels": {"channels": 32},
        "no_padding": Control(
            compile={"options": {"comprehensive_padding": False}},
            workaround="Turn `comprehensive_padding` off.",
        ),
    },
)
