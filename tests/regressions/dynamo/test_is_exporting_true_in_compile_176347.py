from relapse import Control, Impact, Mismatch, Releases, regression

test_branch = regression(
    issue=176347,
    fix=176499,
    impact=Impact(
        "project",
        "transformers",
        "https://github.com/huggingface/transformers/blob/v5.27.1/src/transformers/masking_utils.py",
    ),
    layer="dynamo",
    fails=Mismatch(eager=2, compiled=0),
    broken=Releases(fixed_in="2.12.0"),
    controls={
        "asked_outside": Control(
            {"asked_inside": False}, workaround="Ask outside the compiled function."
        )
    },
)
