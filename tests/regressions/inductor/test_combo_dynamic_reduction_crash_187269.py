from relapse import Control, CudaRange, Raises, Releases, regression

test_two_sums = regression(
    issue=187269,
    fix=187275,
    layer="inductor",
    devices="cuda",
    fails=Raises("RuntimeError", "Dynamic shape on reduction dimension"),
    broken=Releases(fixed_in="2.14.1"),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "no_combo_kernels": Control(
            {"combo_kernels": False}, workaround="Leave `combo_kernels` off."
        )
    },
)
