from relapse import Control, CudaRange, Impact, Raises, Releases, regression

test_float32_out = regression(
    issue=163880,
    impact=Impact("project", "Liger Kernel", "https://github.com/linkedin/Liger-Kernel/pull/1328"),
    layer="inductor",
    devices="cuda",
    fails=(
        Raises("TypeError", "'torch.dtype' and 'FakeTensor'", inside="addmm"),
        Raises("TypeError", r"tuned_addmm\(\) takes 3 positional arguments"),
    ),
    broken=Releases(fixed_in="2.16.0"),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "mm_then_add": Control(
            {"fused": False}, workaround="Call `mm` with the `out_dtype`, and add the bias."
        )
    },
)
