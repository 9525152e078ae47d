from relapse import Hardware, Releases, Signal, regression

test_repeated_calls = regression(
    issue=181688,
    layer="inductor",
    fails=Signal("SIGABRT"),
    broken=Releases(since="2.10.0", fixed_in="2.13.0"),
    hardware=Hardware("the kernel's tiles go by vector width", cpu=("AVX2", "AVX512")),
    controls={"no_layer_norm": {"layer_norms": 0}},
)
