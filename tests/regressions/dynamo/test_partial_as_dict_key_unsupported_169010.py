from relapse import Control, CudaRange, Raises, Releases, regression

test_partial_key = regression(
    issue=169010,
    fix=169016,
    layer="dynamo",
    devices=("cpu", "cuda"),
    # 2.8.0 does not say which exception it observed, so the line that it quotes tells.
    fails=Raises("Unsupported", r"^Observed exception.*in look_up\s+return x \+ offsets\[key\]"),
    broken=Releases(fixed_in="2.10.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", not_emulated="no GPU has shown this bug yet"),
    controls={
        "function_key": Control({"bind": False}, workaround="Use the function itself as the key.")
    },
)
