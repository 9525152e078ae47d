from relapse import Control, CudaRange, Mismatch, Releases, regression

test_left_columns = regression(
    issue=161115,
    fix=184050,
    layer="inductor",
    devices="cuda",
    fails=Mismatch(size=64),
    broken=Releases(fixed_in="2.15.0"),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "contiguous": Control({"contiguous": True}, workaround="Make the view contiguous first."),
    },
)
