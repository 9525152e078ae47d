from relapse import Control, CudaRange, Mismatch, Releases, regression

test_product = regression(
    issue=187580,
    fix=187580,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch(count=2, size=3, eager="nan", compiled=0),
    broken=Releases(fixed_in="2.14.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"float_zero": Control({"zero": 0.0}, workaround="Multiply by `0.0`.")},
)
