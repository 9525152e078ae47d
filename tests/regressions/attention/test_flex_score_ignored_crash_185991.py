from relapse import Raises, Releases, regression

test_position_alone = regression(
    issue=185991,
    fix=185991,
    layer="inductor",
    devices="cuda",
    fails=Raises("AssertionError", "joint_subgraph_buffer is None"),
    accepts=Raises("TorchRuntimeError", "requires the output of score_mod to depend on score"),
    broken=Releases(),
    measured_from="2.11.0",
    eager_arguments={"dense": True},
    rtol=1e-3,
    atol=1e-3,
    controls={"uses_score": {"uses_score": True}},
)
