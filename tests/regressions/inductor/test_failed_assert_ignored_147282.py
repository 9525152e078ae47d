from relapse import Impact, Mismatch, Raises, Releases, regression

test_negative_label = regression(
    issue=147282,
    impact=Impact(
        "project",
        "Kornia",
        "https://github.com/kornia/kornia/blob/v0.10.0/kornia/losses/one_hot.py",
    ),
    layer="inductor",
    eager_raises=Raises("AssertionError", r"a label is negative"),
    fails=Mismatch(aspect="raises"),
    broken=Releases(fixed_in="2.9.0"),
    controls={"aot_eager": {"backend": "aot_eager"}},
)
