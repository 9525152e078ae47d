from relapse import Impact, Raises, Releases, regression

test_strict_cache = regression(
    issue=174299,
    fix=174334,
    impact=Impact(
        "project",
        "vLLM",
        "https://github.com/vllm-project/vllm/blob/v0.22.1/vllm/model_executor/models/voxtral_realtime.py",
    ),
    layer="aotautograd",
    fails=Raises("AttributeError", r"local object 'WeakValueDictionary"),
    broken=Releases(since="2.9.0", fixed_in="2.11.0"),
    controls={"static": {"dynamic": False}},
)
