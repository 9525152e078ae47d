from relapse import Control, CudaRange, Mismatch, Releases, regression

test_nan = regression(
    issue=173168,
    fix=176579,
    also=173133,
    layer="inductor",
    devices="cuda",
    fails=Mismatch(eager=3, compiled=0),
    broken=Releases(fixed_in="2.12.1"),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "infinity": Control({"value": float("inf")}, workaround="Replace NaN with infinity first.")
    },
)
