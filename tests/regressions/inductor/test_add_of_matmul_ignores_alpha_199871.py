from relapse import Impact, Mismatch, Releases, regression

test_alpha = regression(
    issue=199871,
    also=200442,
    impact=Impact(
        "release",
        "2.15.0",
        "https://github.com/meta-pytorch/torch-release-notes/blob/6c92503fbc4db434be14b741d4ac9612041d62ef/2.15.0/cherrypicks.md",
    ),
    layer="inductor",
    fails=Mismatch(count=4, size=4, eager=5, compiled=3),
    broken=Releases(fixed_in="2.15.0"),
    controls={"alpha_one": {"alpha": 1}},
)
