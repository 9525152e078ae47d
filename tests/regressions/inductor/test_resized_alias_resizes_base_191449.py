from relapse import Control, CudaRange, Mismatch, Releases, regression

test_view = regression(
    issue=191449,
    fix=191844,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch(aspect="shape", eager=(1,), compiled=(4,)),
    broken=Releases(fixed_in="2.15.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"clone": Control({"alias": "clone"}, workaround="Resize a clone.")},
)

test_detached = test_view.but(arguments={"alias": "detach"}, broken=Releases(), fix=None)
