from relapse import Control, CudaRange, Mismatch, Releases, regression

test_copysign = regression(
    issue=174172,
    fix=176035,
    layer="inductor",
    devices="cuda",
    fails=Mismatch(eager=-1, compiled=1),
    broken=Releases(fixed_in="2.12.1"),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"minus_one": Control({"sign": -1.0}, workaround="Take the sign from -1.0.")},
)
