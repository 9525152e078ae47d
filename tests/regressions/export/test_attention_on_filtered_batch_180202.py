from relapse import Impact, Raises, Releases, regression

test_masked = regression(
    issue=180202,
    impact=Impact(
        "project",
        "transformers",
        "https://github.com/huggingface/transformers/blob/v5.27.1/src/transformers/exporters/exporter_dynamo.py",
    ),
    layer="export",
    fails=Raises(
        "GuardOnDataDependentSymNode", r"Could not guard on data-dependent expression Eq\(u0, 1\)"
    ),
    broken=Releases(fixed_in="2.13.0"),
    controls={"no_mask": {"masked": False}},
)
