from relapse import Control, CudaRange, Needs, Raises, Releases, regression

test_transposed_selection = regression(
    issue=193693,
    layer="inductor",
    devices="cuda",
    fails=Raises("GuardOnDataDependentSymNode", r"Eq\(Max\(1, u\d+\), 1\).*complex_memory_overlap"),
    broken=Releases(fixed_in="2.13.0"),
    measured_from="2.10.0",
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    needs=Needs(torch="2.10.0", because="Dynamo traces a size that depends on data"),
    controls={
        "not_transposed": {"transpose": False},
        "no_cuda_graphs": Control(compile={"mode": "default"}, workaround="Leave CUDA graphs off."),
    },
)
