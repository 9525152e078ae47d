from relapse import Impact, Raises, Releases, regression

test_no_index = regression(
    issue=181540,
    impact=Impact(
        "model", "Qwen3.5, under vLLM", "https://github.com/vllm-project/vllm/pull/40921"
    ),
    layer="dynamo",
    fails={
        "2.8.0": Raises("Unsupported", r"device_index"),
        "2.13.0": Raises("TypeError", r"_accelerator_exchangeDevice\(\): incompatible function"),
    },
    broken=Releases(),
    controls={"unguarded": {"guarded": False}},
)
