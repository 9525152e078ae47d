from relapse import Control, CudaRange, Flaky, Hardware, Mismatch, Releases, regression

test_own_transpose = regression(
    issue=198280,
    layer="inductor",
    devices="cuda",
    fails=Mismatch("wrong_values"),
    broken=Releases(),
    measured_from="2.11.0",
    cuda=CudaRange("measured", gpu="2.11.0", not_emulated="it is a race"),
    flaky=Flaky(hits=198, tries=200, on="an H200"),
    hardware=Hardware("it takes more blocks than the GPU runs at once", gpu="9.0"),
    controls={
        "no_loop_reordering": Control(
            compile={"options": {"loop_ordering_after_fusion": False}},
            workaround="Turn `loop_ordering_after_fusion` off.",
        ),
    },
)
