from relapse import Control, Impact, Mismatch, Releases, regression

test_partial_rotation = regression(
    issue=198553,
    impact=Impact(
        "project",
        "Unsloth",
        "https://github.com/unslothai/unsloth-zoo/blob/main/unsloth_zoo/compiler.py",
    ),
    layer="inductor",
    fails=Mismatch(count=2, size=10, eager=2, compiled=-9),
    broken=Releases(fixed_in="2.14.0"),
    controls={"split": Control({"split": True}, workaround="Take the trailing part with `split`.")},
)
