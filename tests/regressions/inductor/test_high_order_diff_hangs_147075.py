from relapse import CudaRange, Hang, Releases, regression

test_order_30 = regression(
    issue=147075,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Hang(40),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    slow=True,
    controls={"order_3": {"order": 3}},
)
