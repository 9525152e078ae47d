from relapse import CudaRange, Raises, Releases, regression

test_position_alone = regression(
    issue=185991,
    fix=185991,
    layer="inductor",
    devices="cuda",
    fails=Raises("AssertionError", "joint_subgraph_buffer is None"),
    accepts=Raises("TorchRuntimeError", "requires the output of score_mod to depend on score"),
    broken=Releases(fixed_in="2.14.1"),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    eager_arguments={"dense": True},
    rtol=1e-3,
    atol=1e-3,
    controls={"uses_score": {"uses_score": True}},
)
