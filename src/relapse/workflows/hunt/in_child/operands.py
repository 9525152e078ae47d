"""Draws the inputs of a mixture, and the values that fill the holes of its fragments.

Random inputs are drawn on the CPU and then moved, so that they hold the same values on any device.
"""

import math
import random
import re

from relapse.source import tensors

_SHAPES = (
    *((16,), (33,), (4, 4), (8, 8), (2, 3), (17, 17), (3, 33), (4, 1), (1, 5), (16, 32)),
    *((2, 4, 4), (2, 17, 3), (3, 1, 7), (2, 3, 8, 8), (1, 4, 5, 7), (2, 2, 3, 4, 5)),
)
_FLOATS = ("float32",) * 6 + ("bfloat16", "float16", "float64")
_DTYPES = (*_FLOATS, "int64", "int32", "uint8", "int8", "bool", "complex64")
_LAYOUTS = (
    *["{}"] * 7,
    "{}.transpose(0, -1).contiguous().transpose(0, -1)",
    "{}.movedim(1 - {rank}, -1).contiguous().movedim(-1, 1 - {rank})",  # channels last
    "{}.repeat_interleave(2, -1)[..., 1::2]",
)
# Each puts values where operators have their special cases.
_EDGES = (
    "{}.round()",
    "({} * 50)",
    *(f"{{}}.flatten().index_fill({{where}}, {x}).view({{shape}})" for x in ("torch.nan",) * 2),
    *(f"{{}}.flatten().index_fill({{where}}, {x}torch.inf).view({{shape}})" for x in ("", "-")),
)
_FILLINGS = {
    "_number": "0 1 -1 2 3 -3 0.0 0.5 -0.5 1.0 2.0 2.5 -1.5 0.1 100 300 True n s x.shape[0]",
    "_whole": "0 1 1 1 2 2 2 3 3 4 7 -1 -2 -5 n x.shape[0] x.shape[-1]",
    "_dim": "0 0 1 -1 -1 -2 2",
    "_dims": "[0] [-1] [1] [0,1] [1,0] [-1,0] [-2,-1] []",
    "_wholes": "[_whole] [_whole,_whole] [_whole,_whole,_whole] [_whole,_whole,_whole,_whole]",
    "_flag": "True False",
    "_dtype": " ".join(f"torch.{name}" for name in dict.fromkeys(_DTYPES)),
    "_memory_format": "torch.contiguous_format torch.channels_last torch.preserve_format",
    "_index": "index index[:2] index[0] indices",
    "_target": "y y index indices",
    "_mask": "mask mask[0] (x>0)",
    "_approximate": "'tanh'",
    "_interpolation": "'lower' 'higher' 'nearest' 'midpoint'",
    "_mode": "'constant' 'reflect' 'replicate' 'circular'",
    "_norm": "'forward' 'ortho'",
    "_reduce": "'sum' 'prod' 'mean' 'amax' 'amin' 'add' 'multiply'",
    "_reduction": "'none' 'sum' 'mean'",
    "_rounding_mode": "'floor' 'trunc'",
}
_LITERALS = {
    "_number": r"(?<![\w.])\d+\.\d+(?![\w.])",
    "_whole": r"(?<![\w.])\d+(?![\w.])",
    "_flag": r"\b(True|False)\b",
    "_dtype": r"torch\.(b?float|u?int|bool)\d*\b",
}
# How likely each input is to fill a tensor's hole. A result of the function's own has more.
_OPERANDS = {"x": 3, "y": 2, "row": 0.7, "column": 0.4, "scalar": 0.5, "index": 0.2, "mask": 0.2}


def inputs(chance: random.Random, backward: bool) -> dict[str, str]:
    """Draws a mixture's inputs, and returns the expression for each by its name."""
    shape, dtypes = chance.choice(_SHAPES), _FLOATS if backward else _DTYPES
    common = chance.choice(dtypes)
    has_edges = not backward and chance.random() < 0.3

    def tensor(shape: tuple[int, ...]) -> str:
        dtype, count = common if chance.random() < 0.8 else chance.choice(dtypes), math.prod(shape)
        made = _drawn("randn", shape)
        if "int" in dtype:
            made = f"({_drawn('randperm', count)}.view({shape}) - {count // 2})"
        elif dtype == "bool":
            made = f"({made} > 0)"
        elif dtype == "complex64":
            made = _drawn("randn", shape, dtype)
        elif has_edges and count > 1:
            where = f"0, torch.tensor({chance.randrange(count)}, device=device)"
            made = chance.choice(_EDGES).format(made, where=where, shape=shape)
        elif chance.random() < 0.2:  # for operators that take no negative values
            made = _drawn("rand", shape)
        if dtype not in ("float32", "int64", "bool", "complex64"):
            made += f".to(torch.{dtype})"
        made = chance.choice(_LAYOUTS).format(made, rank=len(shape)) if len(shape) > 1 else made
        # In eager, a leaf that is a view loses its gradient once its memory is written.
        return f"{made}.detach().requires_grad_()" if backward else made

    return {
        "x": tensor(shape),
        "y": tensor(shape),
        "row": tensor(shape[-1:]),
        "column": tensor(shape[:2][-1:] if len(shape) > 2 else (*shape[:-1], 1)),
        "scalar": tensor(()),
        "index": _drawn("randperm", chance.choice(shape)),
        "indices": f"{_drawn('rand', shape)}.argsort({chance.choice((0, -1))})",
        "mask": f"{_drawn('randn', shape)} > 0",
        "n": str(chance.choice((2, 3, 5, -3))),
        "s": str(chance.choice((0.5, 2.0, -1.5))),
    }


def _drawn(factory: str, size: int | tuple[int, ...], dtype: str = "") -> str:
    return f"{tensors.made(factory, str(size), dtype)}.to(device)"


def filled(text: str, results: list[str], chance: random.Random) -> str:
    """Fills a fragment's holes.

    Later results are the likelier operands, so that the lines build on one another.
    """
    if chance.random() < 0.4:
        for hole, literal in _LITERALS.items():
            text = re.sub(literal, lambda found: chance.choice((found[0], hole)), text)  # noqa: B023
    weights = _OPERANDS | {name: 5 * 2**at for at, name in enumerate(results)}
    for hole in sorted(set(re.findall(r"\b_\d\b", text))):
        (name,) = chance.choices(list(weights), list(weights.values()))
        text = re.sub(rf"\b{hole}\b", name, text)
        weights[name] /= 4
    holes = re.compile(rf"\b({'|'.join(_FILLINGS)})\b")
    while holes.search(text):
        text = holes.sub(lambda hole: chance.choice(_FILLINGS[hole[0]].split()), text)
    return text
