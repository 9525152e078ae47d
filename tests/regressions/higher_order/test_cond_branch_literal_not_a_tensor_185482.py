from relapse import Control, CudaRange, Raises, Releases, regression

test_literal_index = regression(
    issue=185482,
    fix=185838,
    layer="inductor",
    fails=Raises("RuntimeError", r"tensor_data_ptr: non-tensor input"),
    broken=Releases(fixed_in="2.14.0"),
    controls={
        "made_outside": Control(
            {"in_branch": False}, workaround="Make the tensor outside, and pass it in."
        )
    },
)

test_on_cuda = test_literal_index.but(
    devices="cuda",
    fails=Raises("AcceleratorError", "an illegal memory access", during="choose"),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    broken=Releases(fixed_in="2.14.1"),
)
