from relapse import Control, CudaRange, Impact, Raises, Releases, regression

test_disabled = regression(
    issue=181247,
    impact=Impact("project", "vLLM", "https://github.com/vllm-project/vllm/pull/40715"),
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises("RuntimeError", r"(?s)found no compiled frames.*Dynamo tracing is disabled"),
    broken=Releases(since="2.13.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", not_emulated="no GPU has shown this bug yet"),
    graphless=True,
    controls={"enabled": Control({"disable": False})},
)
