from relapse import Control, CudaRange, Raises, Releases, Signal, regression

test_gradient_of_sgn = regression(
    issue=197067,
    layer="inductor",
    fails=Signal("SIGSEGV"),
    broken=Releases(),
    controls={"clone": Control({"clone": True}, workaround="Clone the gradient before the call.")},
)

test_on_cuda = test_gradient_of_sgn.but(
    devices="cuda",
    fails=Raises("AcceleratorError", "an illegal memory access", during="<lambda>"),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
)
