from relapse import Control, Impact, Raises, Releases, regression

test_mapped_index = regression(
    issue=174063,
    impact=Impact(
        "model",
        "Alpamayo, with its Qwen3-VL backbone",
        "https://github.com/pytorch/pytorch/issues/174063",
    ),
    layer="export",
    fails=Raises(
        "AssertionError", r"Current active mode .*ProxyTorchDispatchMode.* not registered"
    ),
    broken=Releases(fixed_in="2.9.0"),
    controls={
        "plain_index": Control({"mapped": False}, workaround="Index by a tensor, without vmap.")
    },
)
