from relapse import Control, CudaRange, Mismatch, Releases, regression

test_second_sample = regression(
    issue=180848,
    fix=180197,
    also=(179931, 180956),
    layer="inductor",
    devices="cuda",
    fails=Mismatch(count=1, size=2, at=(1,)),
    broken=Releases(since="2.11.0", fixed_in="2.13.0"),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "32_channels": {"channels": 32},
        "no_padding": Control(
            compile={"options": {"comprehensive_padding": False}},
            workaround="Turn `comprehensive_padding` off.",
        ),
    },
)
