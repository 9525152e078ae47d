"""What a search of the suite must answer, in `relapse list` and in the page alike."""

from typing import NamedTuple

MATMUL = "inference_mode_matmul_crash_181512"
REPORT = "https://github.com/pytorch/pytorch/issues"
CLOSING = (
    "Set TORCHDYNAMO_VERBOSE=1 for the internal stack trace (please do this especially if you're "
    'reporting a bug to PyTorch). For even more developer context, set TORCH_LOGS="+dynamo"'
)
FRAMES = (
    'Traceback (most recent call last):\n  File "/home/me/train.py", line 3, in <module>\n'
    "    loss = model(batch).sum()  # expected size of the tensor\n"
)
WRAPPED = f"{FRAMES}torch._dynamo.exc.BackendCompilerFailed: backend='inductor' raised:\n"
WEAKREF = "RuntimeError: <weakref at 0x7f3a2c; to 'torch.storage.UntypedStorage' at 0x7f3a9d>"


class Expected(NamedTuple):
    query: str
    sure: bool  # whether the hits are given as sure
    case: str = ""  # a part of the name of a case that is among the first few
    within: int = 1


ANSWERS = [
    *(
        Expected(query, True, MATMUL)
        for query in (
            *("181512", "#181512", "issue 181512", "Issue #181512?", "pytorch/pytorch#181512"),
            *(f"see {REPORT}/181512.", f"({REPORT}/181512#issuecomment-1)", "PR 181913"),
            f"{WRAPPED}{WEAKREF}\n\n{CLOSING}",
            f"{WEAKREF}\r\nSee {REPORT}/197089",
        )
    ),
    Expected("torch.std", True, "std_of_tiny_values"),
    Expected("x.std()", True, "std_of_tiny_values"),
    *(
        Expected(query, True, "layer_norm_accepts_mixed_dtypes", within=4)
        for query in ("nn.LayerNorm", "F.layer_norm", "aten.native_layer_norm", "layer norm")
    ),
    *(
        Expected(query, True, "cumsum_of_scalar_constant", within=5)
        for query in ("aten::cumsum", "torch.ops.aten.cumsum.default", "cums")
    ),
    Expected("cumsum bool", True, "bool_tensor_descriptor", within=2),
    Expected("cannot enter context", True, "backward_context_already_entered"),
    Expected("Segmentation fault (core dumped)", True, "segfault"),
    Expected("IndexError: tuple index", True, "cumsum_of_scalar_constant", within=3),
    Expected(f'{FRAMES}  File "/a/b.py", line 9, in _validate_dim\nAssertionError', True),
    # Not every word is required, but then no hit is sure.
    Expected("cumsum gives strange numbers", False, "cumsum", within=3),
    Expected("my dropout gradient is wrong after compile", False, "dropout", within=3),
    # These are no case's errors.
    Expected("KeyError: 'x'", False),
    Expected("KeyError: 7", False),
    Expected("AttributeError: 'int' object has no attribute 'shape'", False),
    Expected("NameError: name 'foo' is not defined", False),
    Expected("ValueError: optimizer got an empty parameter list", False),
    Expected(f"{WRAPPED}RuntimeError: mat1 and mat2 shapes cannot be multiplied\n{CLOSING}", False),
    Expected(f"{FRAMES}AssertionError", False),
]
NO_HITS = [CLOSING, "Set TORCHDYNAMO_VERBOSE=1", f"{REPORT}/1", "1815", "é", "...", "torch.compile"]


def assert_answers(search):
    """`search` gives the name of each hit of a query, with whether it is sure."""
    for query, sure, case, within in ANSWERS:
        hits = search(query)
        assert {is_sure for _, is_sure in hits} <= {sure} and (hits or not sure), (query, hits)
        assert not case or any(case in name for name, _ in hits[:within]), (query, hits)
    assert {query: hits for query in NO_HITS if (hits := search(query))} == {}
