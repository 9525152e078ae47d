from relapse import Control, CudaRange, Mismatch, Releases, regression

test_used_on_both = regression(
    issue=176164,
    layer="inductor",
    devices="cuda",
    fails=Mismatch("on_cpu", eager=True, compiled=False),
    broken=Releases(since="2.9.1"),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"no_cuda_graphs": Control({"mode": "default"}, workaround="Leave CUDA graphs off.")},
)
