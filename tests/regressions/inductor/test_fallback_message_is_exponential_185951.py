from relapse import CostsAtMost, FailedClaim, Impact, Releases, regression

compiles = CostsAtMost(
    "a new operator is as quick to compile as one seen before", "compile-time", 2, of="seen_before"
)

test_last_operator = regression(
    issue=185951,
    fix=185951,
    impact=Impact("project", "vLLM", "https://github.com/vllm-project/vllm/pull/42129"),
    layer="inductor",
    claims=compiles,
    fails=FailedClaim(compiles.says),
    broken=Releases(fixed_in="2.13.0"),
    controls={"seen_before": {"last": "layer"}},
)
