from relapse import Control, CudaRange, Mismatch, Releases, regression

test_func_grad = regression(
    issue=193279,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=-1, compiled=2),
    broken=Releases(fixed_in="2.15.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "autograd": Control(
            {"functional": False}, workaround="Compile the loss, and use `torch.autograd.grad`."
        )
    },
)
