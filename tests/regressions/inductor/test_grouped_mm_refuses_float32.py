import torch

from relapse import Impact, Needs, Raises, Releases, regression

test_float32 = regression(
    issue=None,
    impact=Impact(
        "project",
        "transformers",
        "https://github.com/huggingface/transformers/blob/v5.27.1/src/transformers/integrations/moe.py",
    ),
    layer="decompositions",
    needs=Needs(torch="2.9.0", because="2.8 has no kernel for the CPU"),
    fails={
        "2.9.0": Raises("RuntimeError", r"Expected inputs of BF16 type"),
        "2.14.0": Raises("FakeTensorObservedException", r"_grouped_mm"),
    },
    broken=Releases(fixed_in="2.15.0"),
    controls={"bfloat16": {"dtype": torch.bfloat16}},
)
