from relapse import Control, CudaRange, Mismatch, Releases, regression

test_budget_of_zero = regression(
    issue=190758,
    also=190717,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=Mismatch("same mask", eager=True, compiled=False),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "full_budget": Control({"budget": 1.0}, workaround="Leave `activation_memory_budget` at 1.")
    },
)
