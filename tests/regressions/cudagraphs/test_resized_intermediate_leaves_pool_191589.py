from relapse import Control, CudaGraphRecorded, CudaRange, Raises, Releases, regression

test_resize = regression(
    issue=191589,
    disputed="A maintainer would rather not slow every call for what no real job has met.",
    layer="inductor",
    devices="cuda",
    fails=Raises("RuntimeError", "storage data ptrs are not allocated in pool", during="grow"),
    broken=Releases(seen_on=("2.14.0.dev20260729",)),
    measured_from="2.8.0",
    cuda=CudaRange("measured", gpu="2.11.0", not_emulated="it needs CUDA graphs"),
    preconditions=CudaGraphRecorded(),
    controls={
        "same_size": {"size": 8},
        "no_cuda_graphs": Control(compile={"mode": "default"}, workaround="Leave CUDA graphs off."),
    },
)
