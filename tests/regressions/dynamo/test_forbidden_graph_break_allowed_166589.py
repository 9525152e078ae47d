from relapse import Control, FailedClaim, Impact, Needs, Raises, Releases, Returns, regression

refuses = Returns("the graph break is an error", "refused", True)

test_after_three_steps = regression(
    issue=166589,
    fix=166586,
    impact=Impact("release", "2.9.1", "https://github.com/pytorch/pytorch/issues/167476"),
    layer="dynamo",
    needs=Needs(torch="2.9.0", because="2.8 has no `error_on_graph_break`"),
    claims=refuses,
    accepts=Raises("Unsupported", r"Call to `torch._dynamo.graph_break"),
    fails=FailedClaim(refuses.says),
    broken=Releases(fixed_in="2.9.1"),
    graphless=True,
    controls={
        "allowed": Control(
            {"forbid": False}, claims=Returns("the graph break is taken", "refused", False)
        )
    },
)
