from relapse import Control, CudaRange, Impact, Raises, Releases, regression

test_swap = regression(
    issue=159958,
    fix=159969,
    impact=Impact("release", "2.9.0", "https://github.com/pytorch/pytorch/issues/164758"),
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises("Unsupported", "does not support tracing method __delattr__"),
    broken=Releases(fixed_in="2.9.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", not_emulated="no GPU has shown this bug yet"),
    controls={
        "functional": Control(
            {"swap": False}, workaround="Pass the computed weight to the functional form."
        )
    },
)
