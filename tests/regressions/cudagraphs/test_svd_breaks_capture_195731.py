from relapse import Control, CudaRange, Impact, Raises, Releases, regression

test_svd = regression(
    issue=195731,
    impact=Impact("project", "patch-denoising", "https://github.com/pytorch/pytorch/issues/195731"),
    same_bug_as=188355,
    layer="inductor",
    devices="cuda",
    fails=Raises(
        "RuntimeError", "Cannot copy between CPU and CUDA tensors during CUDA graph capture"
    ),
    broken=Releases(),
    measured_from="2.11.0",
    cuda=CudaRange("measured", gpu="2.11.0", not_emulated="it needs CUDA graphs"),
    controls={"no_cuda_graphs": Control({"mode": "default"}, workaround="Leave CUDA graphs off.")},
)
