from relapse import Control, Mismatch, Releases, regression

test_gradient = regression(
    issue=179804,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=100000, compiled="inf"),
    broken=Releases(),
    controls={
        "no_outer_autocast": Control(
            {"autocast": False}, workaround="Turn autocast off around the compiled call."
        )
    },
)
