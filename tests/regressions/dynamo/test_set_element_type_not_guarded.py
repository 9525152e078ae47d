from relapse import Control, CudaRange, Mismatch, Releases, regression

test_integers_then_floats = regression(
    issue=None,
    found_from=196173,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(aspect="dtype", eager="torch.float32", compiled="torch.int64"),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"list": Control({"container": "list"}, workaround="Pass the numbers in a list.")},
)
