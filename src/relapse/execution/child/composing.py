"""Put a program together, one line at a time, from fragments that eager accepts."""

import math
import random
import re
import warnings
from typing import Any

import torch

from relapse.execution.child.definedness import Definedness
from relapse.execution.composing import Compose, Composed, Fragment

_SHAPES = (
    (4, 4),
    (8, 8),
    (2, 3),
    (17, 17),
    (3, 33),
    (16,),
    (2, 4, 4),
    (2, 3, 8, 8),
    (4, 1),
    (2, 17, 3),
)
_DTYPES = ("float32",) * 8 + ("bfloat16", "float16", "float64", "int64", "int32", "uint8", "int8")
_ROLES = ("view", "view", "mutation", "mutation", "consumer", "consumer", "consumer")
_TRIES = 30  # of fragments, for each line
_MOST_ELEMENTS = 2**14


def perform(task: Compose) -> Composed | None:
    warnings.simplefilter("ignore")
    chance = random.Random(task.seed)
    inputs = _inputs(chance, task.device)
    names, lines, used = list(inputs), list[str](), list[Fragment]()
    for role in chance.choices(_ROLES, k=chance.randint(4, 10)):
        menu = [fragment for fragment in task.weights if fragment.role == role]
        weights = [task.weights[fragment] for fragment in menu]
        for fragment in chance.choices(menu, weights, k=_TRIES) if menu else ():
            line = _filled(fragment.text, names, chance, task.device)
            name = None if role == "mutation" else f"t{len(names) - len(inputs) + 1}"
            spellings = [f"{name} = {line}", f"{name} = {line}[{chance.randrange(2)}]"]
            spellings = spellings[: 1 + line.endswith(")")] if name else [line]
            if valid := next((s for s in spellings if _is_sound(inputs, [*lines, s])), None):
                lines.append(valid)
                used.append(fragment)
                names += [name] if name else []
                break
    if len(lines) < 2:
        return None
    body = "\n".join(lines)
    uses = {name: len(re.findall(rf"\b{name}\b", body)) for name in names}
    given = [name for name in inputs if uses[name]]
    returned = [n for n in names if n not in inputs and (uses[n] == 1 or chance.random() < 0.25)]
    lines += [f"return {', '.join(returned)}"] if returned else []
    script = [
        "import torch",
        f"def f({', '.join(given)}):",
        *(f"    {line}" for line in lines),
        *(f"{name} = {inputs[name]}" for name in given),
        f"torch.compile(f)({', '.join(given)})",
    ]
    return Composed("\n".join(script) + "\n", tuple(used))


def _inputs(chance: random.Random, device: str) -> dict[str, str]:
    """An index, and two tensors of one shape whose values seldom tie."""
    shape, dtype = chance.choice(_SHAPES), chance.choice(_DTYPES)
    where = f", device={device!r}" * (device != "cpu")
    made = f"torch.randn({', '.join(map(str, shape))}{where})"
    if "int" in dtype:
        count = math.prod(shape)
        made = f"(torch.randperm({count}{where}).view{shape} - {count // 2})"
    made += f".to(torch.{dtype})" * (dtype not in ("float32", "int64"))
    return {"index": f"torch.randperm({shape[0]}{where})", "y": made, "x": made}


def _filled(text: str, names: list[str], chance: random.Random, device: str) -> str:
    """Later tensors are the likelier, so that the lines build on one another."""
    weights = [0.5, *(1.5**at for at in range(len(names) - 1))]
    holes = sorted(set(re.findall(r"\b_\d\b", text)))
    for hole, name in zip(holes, chance.choices(names, weights, k=len(holes)), strict=True):
        text = re.sub(rf"\b{hole}\b", name, text)
    return text.replace(", device=device", f", device={device!r}" * (device != "cpu"))


def _is_sound(inputs: dict[str, str], lines: list[str]) -> bool:
    def run() -> dict[str, Any]:
        torch.manual_seed(0)
        made = {name: eval(recipe) for name, recipe in inputs.items()}
        exec("\n".join(lines), {"torch": torch}, made)
        return made

    undefined: list[str] = []
    try:
        if not all(map(_is_ordinary, run().values())):
            return False
        with Definedness(undefined.append):
            run()
    except Exception:
        return False
    return not undefined


def _is_ordinary(value: Any) -> bool:
    if type(value) is not torch.Tensor or not 0 < value.numel() <= _MOST_ELEMENTS:
        return False
    return bool(value.isfinite().all())
