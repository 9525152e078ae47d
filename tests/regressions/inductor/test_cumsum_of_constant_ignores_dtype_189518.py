from relapse import Control, CudaRange, Impact, Mismatch, Releases, regression

test_bool_constant = regression(
    issue=189518,
    impact=(
        Impact(
            "model",
            "DETR, SAM 2 and MaskFormer",
            "https://github.com/pytorch/pytorch/issues/189518",
        ),
        Impact("project", "transformers", "https://github.com/pytorch/pytorch/issues/189518"),
    ),
    fix=190328,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch(aspect="dtype", eager="torch.float32", compiled="torch.int64"),
    broken=Releases(fixed_in="2.14.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "argument": Control({"constant": False}, workaround="Pass the tensor in as an argument.")
    },
)
