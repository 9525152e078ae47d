from relapse import Control, CudaRange, Impact, Raises, Releases, regression

test_mangled_name = regression(
    issue=170398,
    fix=176100,
    impact=Impact("project", "OneTrainer", "https://github.com/pytorch/pytorch/issues/170398"),
    layer="inductor",
    devices="cuda",
    fails=Raises("NameError", r"name '_Runner__fill_\d+' is not defined"),
    broken=Releases(since="2.9.1", fixed_in="2.13.0"),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "one_underscore": Control(
            {"underscores": 1}, workaround="Start the kernel's name with one underscore at most."
        ),
    },
)
