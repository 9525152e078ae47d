from relapse import Hardware, Impact, Raises, Releases, regression

test_padded_rows = regression(
    issue=178148,
    fix=178148,
    impact=Impact(
        "project", "vLLM", "https://github.com/vllm-project/vllm/blob/v0.22.1/vllm/env_override.py"
    ),
    layer="inductor",
    fails=Raises(
        "CppCompileError", r"no matching function for call to .*VecMask<long int, 2>::VecMask\(bool"
    ),
    broken=Releases(fixed_in="2.12.0"),
    hardware=Hardware("it takes vector code", cpu="AVX2"),
    controls={"padded_columns": {"rows": False}},
)
