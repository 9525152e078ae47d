from relapse import CudaRange, Impact, Raises, Releases, regression

test_returned_too = regression(
    issue=196969,
    impact=Impact("project", "Kornia", "https://github.com/kornia/kornia/pull/4517"),
    layer="inductor",
    devices="cuda",
    fails=Raises("RuntimeError", "invalid argument|cpu tensor", during="translation"),
    broken=Releases(fixed_in="2.15.0"),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"not_returned": {"return_center": False}},
)
