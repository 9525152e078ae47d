from relapse import Control, CudaRange, Mismatch, Releases, regression

test_second_closure = regression(
    issue=197811,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=9, compiled=6),
    broken=Releases(since="2.10.0", fixed_in="2.16.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "functions": Control({"methods": False}, workaround="Use `torch.add` and `torch.mul`.")
    },
)
