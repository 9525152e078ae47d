from relapse import Control, CudaRange, Impact, Raises, Releases, regression

test_no_tokens = regression(
    issue=185535,
    fix=185549,
    impact=Impact(
        "model",
        "Nandi-Mini, through the DynamicCache of transformers",
        "https://github.com/pytorch/pytorch/pull/185549",
    ),
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Raises("AssertionError", inside="_validate_dim", during="append"),
    broken=Releases(fixed_in="2.13.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"one_token": Control({"tokens": 1})},
)
