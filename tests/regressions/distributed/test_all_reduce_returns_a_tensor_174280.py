from relapse import Mismatch, Releases, regression

test_work_handle = regression(
    issue=174280,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=False, compiled=True),
    broken=Releases(fixed_in="2.12.1"),
    controls={"asynchronous": {"async_op": True}},
)
