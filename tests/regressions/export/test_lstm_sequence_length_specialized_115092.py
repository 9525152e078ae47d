from relapse import Control, CudaRange, Impact, Raises, Releases, regression

test_dynamic_length = regression(
    issue=115092,
    impact=Impact(
        "model", "Kokoro-82M", "https://github.com/google-ai-edge/litert-torch/issues/1062"
    ),
    layer="export",
    devices=("cpu", "cuda"),
    fails=Raises("UserError", r"You marked length as dynamic but your code specialized it"),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", not_emulated="it needs cuDNN's RNN"),
    controls={"dynamic_batch": Control({"dim": 1})},
)
