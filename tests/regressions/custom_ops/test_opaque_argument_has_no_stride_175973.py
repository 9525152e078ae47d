from relapse import Impact, Needs, Raises, Releases, regression

test_fixed_order = regression(
    issue=175973,
    impact=(
        Impact("release", "2.12.0", "https://github.com/pytorch/pytorch/issues/182554"),
        Impact(
            "project",
            "vLLM",
            "https://github.com/vllm-project/vllm/blob/v0.22.1/vllm/env_override.py",
        ),
    ),
    layer="inductor",
    needs=Needs(torch="2.11.0", because="older releases cannot pass an opaque object as an input"),
    fails=Raises("AttributeError", r"attr 'stride' on a FakeScriptObject"),
    broken=Releases(fixed_in="2.12.0"),
    controls={"flexible_layout": {"fixed": False}},
)
