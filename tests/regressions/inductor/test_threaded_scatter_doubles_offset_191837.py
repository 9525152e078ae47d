from relapse import Hardware, Impact, Mismatch, Releases, regression

test_gathered_heads = regression(
    issue=191837,
    fix=191861,
    impact=Impact(
        "project",
        "Unsloth",
        "https://github.com/unslothai/unsloth-zoo/blob/main/unsloth_zoo/gdn_torch_chunk.py",
    ),
    layer="inductor",
    fails=Mismatch(count=256, size=640),
    broken=Releases(fixed_in="2.14.0"),
    hardware=Hardware("the kernel's tiles go by vector width", cpu="AVX2"),
    controls={"not_transposed": {"transpose": False}},
)
