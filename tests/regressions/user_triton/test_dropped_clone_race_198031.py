from relapse import Control, CudaRange, Flaky, Hardware, Mismatch, Releases, regression

test_reverse_in_place = regression(
    issue=198031,
    layer="inductor",
    devices="cuda",
    fails=Mismatch(size=16384),
    broken=Releases(),
    measured_from="2.11.0",
    cuda=CudaRange("measured", gpu="2.11.0", not_emulated="it is a race"),
    flaky=Flaky(hits=200, tries=200, on="an H200"),
    hardware=Hardware("it takes more blocks than the GPU runs at once", gpu="9.0"),
    controls={
        "cloned_outside": Control(
            {"clone_outside": True}, workaround="Clone outside the compiled function."
        ),
    },
)
