import torch

from relapse import Hardware, Raises, Releases, regression

test_half = regression(
    issue=None,
    found_from=129877,
    layer="inductor",
    fails=Raises("CppCompileError", r"no matching function for call to .maximum\(.*VecMask"),
    broken=Releases(since="2.10.0"),
    hardware=Hardware("it takes vector code", cpu=("AVX2", "AVX512")),
    controls={"float32": {"dtype": torch.float32}},
)
