from relapse import Control, CudaRange, Raises, Releases, regression

test_inline_assembly = regression(
    issue=183420,
    fix=183421,
    layer="inductor",
    devices="cuda",
    fails=Raises("RuntimeError", "SyntaxError: unterminated string literal"),
    broken=Releases(fixed_in="2.13.0"),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "one_line": Control({"newline": False}, workaround="Keep backslashes out of the kernel.")
    },
)
