from relapse import CudaRange, Needs, Raises, Releases, regression

test_sliced_columns = regression(
    issue=176483,
    fix=176483,
    also=176375,
    layer="inductor",
    devices="cuda",
    fails=Raises("RuntimeError", r"256\]' is invalid for input of size", during="sum_both_ways"),
    broken=Releases(fixed_in="2.12.1"),
    measured_from="2.11.0",
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    needs=Needs(torch="2.11.0", because="2.10 refuses the range of the dynamic width"),
    controls={"all_columns": {"skip": 0}},
)
