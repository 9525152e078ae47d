from relapse import Control, CudaRange, Impact, Raises, Releases, regression

test_stacked = regression(
    issue=138795,
    impact=Impact(
        "project",
        "vLLM",
        "https://github.com/vllm-project/vllm/blob/v0.36.0/vllm/distributed/device_communicators/base_device_communicator.py",
    ),
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises("TorchRuntimeError", r"attempting to expand a dimension of length 6 -> 3"),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "concatenated": Control(
            {"shape": (6,)}, workaround="Gather along the first dimension, and reshape."
        )
    },
)
