from relapse import CudaRange, Raises, Releases, regression

test_learned_temperature = regression(
    issue=145208,
    fix=188869,
    layer="inductor",
    devices="cuda",
    fails=Raises("AssertionError", inside="get_out"),
    broken=Releases(fixed_in="2.14.1"),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    eager_arguments={"dense": True},
    rtol=1e-3,
    atol=1e-3,
    controls={"not_learned": {"learned": False}},
)
