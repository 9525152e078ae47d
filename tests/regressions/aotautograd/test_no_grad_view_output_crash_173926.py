from relapse import Control, CudaRange, Raises, Releases, regression

test_view_under_no_grad = regression(
    issue=173926,
    fix=175673,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=Raises("RuntimeError", "element 1 of tensors does not require grad"),
    broken=Releases(fixed_in="2.12.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"detached": Control({"detach": True}, workaround="Detach the view.")},
)
