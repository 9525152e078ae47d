from relapse import Impact, Mismatch, Needs, Releases, regression

test_custom_backward = regression(
    issue=197381,
    impact=Impact(
        "project",
        "torchtitan",
        "https://github.com/pytorch/torchtitan/blob/v0.4.0/torchtitan/components/loss.py",
    ),
    layer="aotautograd",
    needs=Needs(torch="2.10.0", because="older releases have no `grad_dtype`"),
    fails=Mismatch(eager=257, compiled=256),
    broken=Releases(),
    controls={"dynamo_alone": {"backend": "eager"}},
)
