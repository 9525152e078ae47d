from relapse import Control, CudaRange, Raises, Releases, regression

test_transposed_input = regression(
    issue=188718,
    layer="inductor",
    devices="cuda",
    fails=Raises("KeyError", "^'complex64'$", inside="_type_of", during="<lambda>"),
    broken=Releases(fixed_in="2.14.1"),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "contiguous": Control({"contiguous": True}, workaround="Pass a contiguous input."),
    },
)
