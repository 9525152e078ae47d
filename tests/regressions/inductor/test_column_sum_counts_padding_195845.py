from relapse import CudaRange, Hardware, Mismatch, Releases, regression

test_odd_rows = regression(
    issue=195845,
    fix=196565,
    layer="inductor",
    devices="cuda",
    fails=Mismatch(eager=40961, compiled=range(40960, 40980)),
    broken=Releases(since="2.10.0", fixed_in="2.15.0"),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    rtol=0,
    atol=0,
    hardware=Hardware("the size of a tile depends on the number of SMs", gpu="9.0"),
    controls={"whole_tiles": {"rows": 40960}},
)
