from relapse import Control, Mismatch, Releases, regression

test_saved_operator = regression(
    issue=178765,
    fix=179496,
    layer="dynamo",
    fails=Mismatch("rank 0, rank 1", eager=1, compiled=2),
    broken=Releases(fixed_in="2.13.0"),
    controls={
        "one_graph": Control(
            {"split": False}, workaround="Set `torch._dynamo.config.optimize_ddp = False`."
        )
    },
)
