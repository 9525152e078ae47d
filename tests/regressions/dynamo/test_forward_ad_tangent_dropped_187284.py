from relapse import Control, CudaRange, Mismatch, Releases, regression

test_dual_input = regression(
    issue=187284,
    fix=189644,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch("tangent", aspect="structure", eager="a tensor", compiled=None),
    broken=Releases(fixed_in="2.14.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    graphless=True,  # fixed releases leave a function with dual inputs to eager
    controls={"eager_backend": Control(compile={"backend": "eager"})},
)
