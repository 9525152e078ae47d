from relapse import Control, CudaGraphRecorded, CudaRange, Raises, Releases, regression

test_while_loop = regression(
    issue=176310,
    fix=176267,
    layer="inductor",
    devices="cuda",
    fails=Raises("RuntimeError", "storage data ptrs are not allocated in pool", during="iterate"),
    broken=Releases(),
    measured_from="2.11.0",
    cuda=CudaRange("measured", gpu="2.11.0", not_emulated="it needs CUDA graphs"),
    preconditions=CudaGraphRecorded(),
    controls={
        "no_cuda_graphs": Control(compile={"mode": "default"}, workaround="Leave CUDA graphs off."),
    },
)
