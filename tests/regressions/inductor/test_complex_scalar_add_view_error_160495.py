from relapse import Control, CudaRange, Raises, Releases, regression

test_zero_dim = regression(
    issue=160495,
    fix=160736,
    layer="decompositions",
    devices=("cpu", "cuda"),
    fails=Raises("RuntimeError", r"self\.dim\(\) cannot be 0 to view ComplexFloat as Float"),
    broken=Releases(fixed_in="2.9.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", not_emulated="no GPU has shown this bug yet"),
    controls={"one_dim": Control({"shape": (1,)}, workaround="Give the tensor one dimension.")},
)
