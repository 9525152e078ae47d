from relapse import Control, CudaRange, Raises, Releases, regression

test_batched = regression(
    issue=129845,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails={
        "2.8.0": Raises("RuntimeError", "it must override the setup_context staticmethod"),
        "2.11.0": Raises("RuntimeError", "You tried to vmap over ApplyTemplate"),
    },
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"no_gradient": Control({"requires_grad": False})},
)
