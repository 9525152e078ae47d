from relapse import Control, Mismatch, Releases, regression

test_two_buckets = regression(
    issue=160745,
    fix=160745,
    layer="aotautograd",
    fails=Mismatch("rank 0, rank 1", eager=1, compiled=0.909297),
    broken=Releases(fixed_in="2.9.0"),
    controls={
        "no_donation": Control(
            {"donate": False}, workaround="Set `torch._functorch.config.donated_buffer = False`."
        )
    },
)
