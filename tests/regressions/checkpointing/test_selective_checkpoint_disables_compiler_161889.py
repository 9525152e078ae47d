from relapse import Control, CudaRange, FailedClaim, Releases, Returns, regression

test_compiled = regression(
    issue=161889,
    graphless=True,
    claims=Returns("the function is compiled", "graphs", 1),
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=FailedClaim("the function is compiled"),
    broken=Releases(fixed_in="2.10.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", not_emulated="no GPU has shown this bug yet"),
    controls={"full": Control({"selective": False}, workaround="Checkpoint the whole region.")},
)
