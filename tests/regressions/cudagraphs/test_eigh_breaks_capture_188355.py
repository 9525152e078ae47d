from relapse import Control, CudaGraphRecorded, CudaRange, Raises, Releases, regression

test_eigh = regression(
    issue=188355,
    layer="inductor",
    devices="cuda",
    fails=Raises("AcceleratorError", "previous error during capture|when stream is capturing"),
    broken=Releases(seen_on=("2.14.0.dev20260624",)),
    measured_from="2.11.0",
    cuda=CudaRange("measured", gpu="2.11.0", not_emulated="it needs CUDA graphs"),
    preconditions=CudaGraphRecorded(),
    controls={
        "one_call": {"calls": 1},
        "no_cuda_graphs": Control(compile={"mode": "default"}, workaround="Leave CUDA graphs off."),
    },
)
