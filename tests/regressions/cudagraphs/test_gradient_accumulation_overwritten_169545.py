from relapse import Control, CudaGraphRecorded, CudaRange, Impact, Raises, Releases, regression

test_accumulation = regression(
    issue=169545,
    impact=Impact("project", "RF-DETR", "https://github.com/roboflow/rf-detr/pull/1479"),
    layer="inductor",
    devices="cuda",
    disputed="Upstream takes it for a limit of CUDA graphs, and only improves the message.",
    fails=Raises("RuntimeError", "output of CUDAGraphs that has been overwritten"),
    broken=Releases(),
    measured_from="2.11.0",
    cuda=CudaRange("measured", gpu="2.11.0", not_emulated="it needs CUDA graphs"),
    preconditions=CudaGraphRecorded(),
    controls={
        "preallocated": Control(
            {"preallocate": True}, workaround="Fill each `.grad` with zeros before the first step."
        ),
        "no_cuda_graphs": Control(compile={"mode": "default"}, workaround="Leave CUDA graphs off."),
    },
)
