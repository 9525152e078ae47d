from relapse import CudaRange, Raises, Releases, regression

test_length_129 = regression(
    issue=180221,
    fix=180369,
    layer="inductor",
    devices="cuda",
    fails=Raises("TypeError", "not NoneType", inside="get_block_shape"),
    broken=Releases(since="2.10.0", fixed_in="2.13.0"),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"length_128": {"length": 128}},
)
