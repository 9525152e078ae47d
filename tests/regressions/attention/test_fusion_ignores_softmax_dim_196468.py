from relapse import Control, Mismatch, Releases, regression

# On CUDA it passes on 2.11.0.
test_softmax_over_heads = regression(
    issue=196468,
    layer="inductor",
    fails=Mismatch(count=range(120, 129), size=128),
    broken=Releases(fixed_in="2.15.0"),
    controls={
        "last_dim": {"dim": -1},
        "no_patterns": Control(
            compile={"options": {"pattern_matcher": False}},
            workaround="Set Inductor's option `pattern_matcher` to False.",
        ),
    },
)
