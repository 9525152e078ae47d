import torch

from relapse import Control, Hardware, Raises, Releases, regression

test_half_jacobian = regression(
    issue=194706,
    layer="inductor",
    fails=Raises(
        "CppCompileError", r"(conflicting declaration|redeclaration|redefinition).*tmp_acc\d+_vec"
    ),
    broken=Releases(fixed_in="2.16.0"),
    rtol=0.01,
    atol=0.01,
    slow=True,
    hardware=Hardware("only a vectorized kernel has the accumulator", cpu=("AVX2", "AVX512")),
    controls={"float32": Control({"dtype": torch.float32}, workaround="Compute in float32.")},
)
