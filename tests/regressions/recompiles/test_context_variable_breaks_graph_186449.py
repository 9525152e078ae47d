from relapse import Control, Impact, Raises, Releases, regression

test_get = regression(
    issue=186449,
    fix=186965,
    disputed="Upstream files this as a missing feature.",
    impact=Impact(
        "project", "transformers", "https://github.com/huggingface/transformers/issues/46370"
    ),
    layer="dynamo",
    fails=Raises("Unsupported", r"ContextVar"),
    broken=Releases(fixed_in="2.14.0"),
    controls={
        "outside": Control(
            {"inside": False}, workaround="Use the variable outside the compiled function."
        )
    },
)
test_set = test_get.but(arguments={"sets": True}, fix=None, broken=Releases())
