from relapse import Control, CudaRange, Raises, Releases, regression

test_called_once = regression(
    issue=186807,
    fix=180674,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails={
        "2.8.0": Raises(
            "UncapturedHigherOrderOpError", r"`nested_compile_region` .* a single graph"
        ),
        "2.9.0": Raises("RuntimeError", r"output has alias annotations: repro::increment"),
    },
    broken=Releases(fixed_in="2.13.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "no_region": Control({"region": False}, workaround="Leave out `nested_compile_region`.")
    },
)

test_called_twice = test_called_once.but(
    fix=189543, arguments={"calls": 2}, broken=Releases(fixed_in="2.14.0")
)
