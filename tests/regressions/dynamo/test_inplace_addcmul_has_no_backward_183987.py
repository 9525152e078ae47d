from relapse import Control, CudaRange, Raises, Releases, regression

test_gradient = regression(
    issue=183987,
    fix=184629,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises("RuntimeError", r"backward through prims\.fma\.default"),
    broken=Releases(since="2.12.0", fixed_in="2.13.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", not_emulated="no GPU has shown this bug yet"),
    controls={
        "out_of_place": Control({"inplace": False}, workaround="Use `addcmul`, out of place.")
    },
)
