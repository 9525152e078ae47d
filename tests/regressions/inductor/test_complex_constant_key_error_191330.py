from relapse import Control, CudaRange, Raises, Releases, regression

test_constant = regression(
    issue=191330,
    layer="inductor",
    devices="cuda",
    fails=Raises("KeyError", "^'complex64'$", inside="_type_of", during="shift"),
    broken=Releases(),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "made_outside": Control(
            {"made_outside": True}, workaround="Make the constant outside the compiled function."
        ),
    },
)
