from relapse import Control, Mismatch, Releases, regression

test_sum = regression(
    issue=187018,
    fix=187024,
    layer="inductor",
    fails=Mismatch(eager=124, compiled=-900),
    broken=Releases(fixed_in="2.14.0"),
    controls={
        "no_abs": Control(
            {"absolute": False}, workaround="Leave out `abs`, which does nothing to a uint8."
        )
    },
)
