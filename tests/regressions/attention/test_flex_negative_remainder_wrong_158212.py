from relapse import Control, Mismatch, Releases, regression

test_chunked_mask = regression(
    issue=158212,
    layer="inductor",
    devices="cuda",
    fails=Mismatch("output", pattern="output 0: 192 of 8192 values differ"),
    broken=Releases(),
    measured_from="2.11.0",
    rtol=1e-3,
    atol=1e-3,
    controls={
        "never_negative": Control(
            {"offset": 0}, workaround="Keep the dividend from being negative."
        )
    },
)
