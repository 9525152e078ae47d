from relapse import Control, Mismatch, Releases, regression

test_warm_cache = regression(
    issue=188390,
    layer="aotautograd",
    fails=Mismatch("rank 1", count=2, size=2, eager=2, compiled=0),
    broken=Releases(since="2.12.0"),
    controls={
        "no_cache": Control(
            {"cache": False},
            workaround="Set `torch._functorch.config.enable_autograd_cache = False`.",
        )
    },
)
