from relapse import Control, Raises, Releases, regression

# On CUDA it passes on 2.11.0.
test_five_dims = regression(
    issue=195589,
    layer="inductor",
    fails=Raises("RuntimeError", "a must be 2D"),
    broken=Releases(since="2.11.0", fixed_in="2.15.0"),
    controls={
        "no_patterns": Control(
            compile={"options": {"pattern_matcher": False}},
            workaround="Set Inductor's option `pattern_matcher` to False.",
        )
    },
)
