from relapse import Control, CudaRange, Raises, Releases, regression

test_zero_dim = regression(
    issue=193263,
    also=193265,
    fix=193422,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Raises("IndexError", "tuple index out of range", inside="repl"),
    broken=Releases(fixed_in="2.15.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"one_dim": Control({"shape": (1,)}, workaround="Give the constant one dimension.")},
)
