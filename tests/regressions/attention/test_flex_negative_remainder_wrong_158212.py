from relapse import Control, CudaRange, Mismatch, Releases, regression

test_chunked_mask = regression(
    issue=158212,
    layer="inductor",
    devices="cuda",
    fails=Mismatch("output", pattern="output 0: 192 of 8192 values differ"),
    broken=Releases(),
    measured_from="2.11.0",
    cuda=CudaRange("measured", gpu="2.11.0", not_emulated="the fault is in Triton's later passes"),
    rtol=1e-3,
    atol=1e-3,
    controls={
        "never_negative": Control(
            {"offset": 0}, workaround="Keep the dividend from being negative."
        )
    },
)
