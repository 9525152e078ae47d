from relapse import Hang, Releases, regression

test_order_30 = regression(
    issue=147075,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Hang(40),
    broken=Releases(),
    slow=True,
    controls={"order_3": {"order": 3}},
)
