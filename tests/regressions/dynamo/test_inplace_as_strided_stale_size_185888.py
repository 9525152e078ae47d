from relapse import Control, CudaRange, Mismatch, Releases, regression

test_size_after_restriding = regression(
    issue=185888,
    fix=187890,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch("shape", compiled="torch.Size([4])"),
    broken=Releases(fixed_in="2.14.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "read_from_result": Control(
            {"from_result": True}, workaround="Use the tensor that `as_strided_` returns."
        )
    },
)
