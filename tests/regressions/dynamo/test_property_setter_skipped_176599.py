from relapse import Control, CudaRange, Mismatch, Releases, regression

test_setter = regression(
    issue=176599,
    fix=176624,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=1, compiled=2),
    broken=Releases(fixed_in="2.12.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"method": Control({"assign": False}, workaround="Call the setter as a method.")},
)
