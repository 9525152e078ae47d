from relapse import CodeHas, Control, Hardware, Raises, Releases, regression

test_attention_scores = regression(
    issue=185405,
    layer="inductor",
    fails=Raises("AssertionError", inside="indexer"),
    broken=Releases(fixed_in="2.14.0"),
    preconditions=CodeHas("a C++ GEMM template ran", r"micro_gemm"),
    hardware=Hardware("the template's kernels go by vector width", cpu=("AVX2", "AVX512")),
    slow=True,
    controls={
        "default_mode": Control(
            compile={"mode": "default"}, workaround="Compile without max-autotune."
        )
    },
)
