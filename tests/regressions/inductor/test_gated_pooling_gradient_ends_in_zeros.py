from relapse import CudaRange, Hardware, Mismatch, Releases, regression

test_side_of_40 = regression(
    issue=None,
    layer="inductor",
    devices="cuda",
    fails=Mismatch(compiled=0, size=204_800),
    broken=Releases(),
    measured_from="2.11.0",
    cuda=CudaRange("measured", gpu="2.11.0", not_emulated="it gives the right values there"),
    hardware=Hardware("it shows only in the code that the GPU runs", gpu="9.0"),
    controls={"side_of_32": {"side": 32}, "fixed_gate": {"gate_learns": False}},
)
