from relapse import Control, CudaRange, Mismatch, Releases, regression

test_wrapper = regression(
    issue=172732,
    fix=174335,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=4, compiled=2),
    broken=Releases(fixed_in="2.11.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", not_emulated="no GPU has shown this bug yet"),
    controls={
        "plain_wrapper": Control({"wraps": False}, workaround="Leave out `functools.wraps`.")
    },
)
