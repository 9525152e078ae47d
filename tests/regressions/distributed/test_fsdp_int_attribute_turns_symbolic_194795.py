from relapse import Control, FailedClaim, Impact, Releases, Returns, regression

test_heads = regression(
    issue=194795,
    impact=Impact("model", "Flux2 Klein", "https://github.com/pytorch/pytorch/pull/194795"),
    claims=Returns("the attribute is a constant", "symbols", 0),
    layer="dynamo",
    fails=FailedClaim("the attribute is a constant"),
    broken=Releases(),
    controls={
        "guarded": Control(
            {"skip_fsdp_guards": False},
            workaround="Set `torch._dynamo.config.skip_fsdp_guards = False`.",
        )
    },
)
