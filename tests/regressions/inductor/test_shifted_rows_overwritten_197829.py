from relapse import Control, CudaRange, Flaky, Hardware, Mismatch, Releases, regression

test_shift_down = regression(
    issue=197829,
    fix=198010,
    layer="inductor",
    fails=Mismatch(count=32, size=64, largest=32),
    broken=Releases(fixed_in="2.15.0"),
    controls={"shift_up": {"source": slice(1, None), "target": slice(None, -1)}},
)

test_race = test_shift_down.but(
    function="race",
    devices="cuda",
    fails=Mismatch("wrong_values"),
    flaky=Flaky(hits=200, tries=200, on="an H200"),
    hardware=Hardware("it takes more blocks than the GPU runs at once", gpu="9.0"),
    controls={
        "other_tensor": Control({"in_place": False}, workaround="Shift into another tensor.")
    },
    cuda=CudaRange("report", gpu="2.11.0", not_emulated="it is a race"),
)
