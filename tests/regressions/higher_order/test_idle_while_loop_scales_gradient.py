from relapse import Mismatch, Needs, Releases, regression

test_no_iteration = regression(
    issue=None,
    layer="aotautograd",
    devices="cpu",
    fails=Mismatch(count=2, eager=1, compiled=3),
    broken=Releases(),
    needs=Needs(torch="2.9.0", because="while_loop has no gradient before that"),
    eager_arguments={"formula": True},
    controls={"two_iterations": {"steps": 2}},
)
