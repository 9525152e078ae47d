from relapse import Hardware, Impact, Raises, Releases, regression

test_nine_regions = regression(
    issue=179135,
    impact=Impact(
        "model", "Swin Transformer V2", "https://github.com/pytorch/pytorch/issues/179135"
    ),
    layer="inductor",
    fails=Raises("CppCompileError", r"decltype. evaluates to .float., which is not a class"),
    broken=Releases(since="2.10.0", fixed_in="2.12.0"),
    hardware=Hardware("it takes vector code", cpu="AVX2"),
    controls={"four_regions": {"bands": 2}},
)
