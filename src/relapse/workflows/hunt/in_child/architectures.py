"""This module finds a small block of each architecture in transformers, timm and torchvision."""

import importlib
import importlib.util
import math
import random
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

from relapse.model.errors import RelapseError
from relapse.observe.noise.jitter import Mode
from relapse.workflows.hunt.blocks import LIBRARIES, ModelBlock
from relapse.workflows.hunt.tasks import FindBlock, ListArchitectures

_MOST_WEIGHTS = 40_000_000  # of the whole model, which each run builds
_MOST_TENSORS = 80  # among the weights of a language model, which is compiled whole
_MOST_ELEMENTS = 2**19  # of a block's input, for one sample
# A forward pass may call so many operators. A recurrence is unrolled, and takes minutes to compile.
_MOST_OPERATORS = 700
_SMALL_FIRST = ("atto", "femto", "pico", "nano", "xx", "tiny", "_t", "small", "_s", "0", "18")
# A config gets each of these that it has. The sequence is long enough for a vector loop's tail.
_SMALL_CONFIG = {
    r"vocab_size": 200,
    r"hidden_size|d_model|n_embd|embedding_size|word_embed_proj_dim|dim|emb_dim": 64,
    r"\w*intermediate_size|\w*ffn_(dim|hidden_size)|d_ff|dff|n_inner|hidden_dim": 96,
    r"num_hidden_layers|n_layers?|num_layers|(en|de)coder_layers": 1,
    r"num_attention_heads|n_heads?|num_heads|(en|de)coder_attention_heads": 4,
    r"num_key_value_heads|num_kv_heads|num_experts_per_tok|moe_topk|moe_k": 2,
    r"head_dim|d_kv|rotary_dim|\w+_lora_rank|\w+_head_dim": 16,
    # A state-space layer's work grows with the square of its chunk.
    r"(mamba_)?chunk_size|mamba_d_(state|head)|(ssm_)?state_size": 16,
    r"mamba_(n|num)_heads": 8,
    r"linear_num_\w+_heads": 4,
    r"num_experts|num_local_experts|n_routed_experts|moe_num_experts": 4,
    r"n_group|topk_group|(pad|bos|eos)_token_id": 1,
    r"first_k_dense_replace": 0,
    r"\w*(dropout|pdrop|layerdrop)\w*": 0.0,  # which spares the judge two more runs
}
_LENGTH = "18 * batch + 1"
_TOKENS = {
    "input_ids": f"torch.randint(2, 200, (batch, {_LENGTH}))",
    "attention_mask": f"torch.ones(batch, {_LENGTH}, dtype=torch.long).tril({_LENGTH} - batch)",
}


def perform(task: ListArchitectures | FindBlock) -> list[str] | ModelBlock | None:
    warnings.simplefilter("ignore")
    if isinstance(task, ListArchitectures):
        return [f"{library}:{name}" for library in LIBRARIES for name in _names_in(library)]
    library, _, name = task.architecture.partition(":")
    module, chance = importlib.import_module(library), random.Random(task.seed)
    blocks = _of_a_config(module, name) if library == "transformers" else _in(module, name, chance)
    with suppress(Exception):  # an architecture may need a package or an input that it lacks
        return next(filter(_runs_briefly, blocks), None)
    return None


def _names_in(library: str) -> list[str]:
    if not importlib.util.find_spec(library):
        return []
    try:
        module = importlib.import_module(library)
        if library == "transformers":
            auto = importlib.import_module("transformers.models.auto.modeling_auto")
            return sorted(
                auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES | auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES
            )
        return sorted(_families(module))
    except Exception as error:
        raise RelapseError(
            f"The build's {library} does not work: {error!r}. Install a release of it that fits "
            "this torch, or choose other sources with --source."
        ) from None


def _families(library: Any) -> dict[str, list[str]]:
    """Returns the names of a library's models, by the module that defines them."""
    if library.__name__ == "timm":
        return {name: library.list_models(module=name) for name in library.list_modules()}
    families: dict[str, list[str]] = {}
    for name in library.models.list_models(library.models):
        defined_in = library.models.get_model_builder(name).__module__
        families.setdefault(defined_in.rpartition(".")[2], []).append(name)
    return families


def _of_a_config(transformers: Any, name: str) -> Iterator[ModelBlock]:
    """Yields the whole language model, with one narrow layer."""
    usual = transformers.AutoConfig.for_model(name)
    small = {
        key: value
        for key, default in usual.to_dict().items()
        for pattern, value in _SMALL_CONFIG.items()
        if re.fullmatch(pattern, key) and type(default) in (int, float)
    }
    is_masked = type(usual) in transformers.MODEL_FOR_MASKED_LM_MAPPING
    head = "AutoModelForMaskedLM" if is_masked else "AutoModelForCausalLM"
    # Some want as many heads for keys as for queries, or several kinds of layer.
    for more in ({}, {"num_key_value_heads": 4}, {"num_hidden_layers": 2}):
        if more.keys() <= small.keys():
            given = ", ".join(f"{key}={value}" for key, value in (small | more).items())
            config = f"config = transformers.AutoConfig.for_model({name!r}, {given})"
            model = f"model = transformers.{head}.from_config(config)"
            build = f"{config}\nconfig.use_cache = False\n{model}"
            if _is_small(transformers, build, _MOST_TENSORS):
                yield ModelBlock("transformers", build, _TOKENS)


def _in(library: Any, family: str, chance: random.Random) -> Iterator[ModelBlock]:
    """Yields the blocks and stages of a family's smallest model, with the inputs that they get."""

    def size(name: str) -> tuple[int, int, str]:
        hints = (at for at, hint in enumerate(_SMALL_FIRST) if hint in name)
        return next(hints, len(_SMALL_FIRST)), len(name), name

    maker = "timm.create_model" if library.__name__ == "timm" else "torchvision.models.get_model"
    made = (f"{maker}({name!r})" for name in sorted(_families(library)[family], key=size)[:4])
    if not (whole := next((one for one in made if _is_small(library, f"model = {one}")), None)):
        return
    model = eval(whole, {library.__name__: library}).eval()
    blocks = [path for path, module in model.named_modules() if _is_a_block(path, module)]
    calls = _calls_of(blocks, model)
    for path, args, kwargs in chance.sample(calls, len(calls)):
        arguments = {f"x{at or ''}": _made(value, at == 0) for at, value in enumerate(args)}
        arguments |= {key: _made(value, False) for key, value in kwargs.items()}
        if all(arguments.values()) and 0 < args[0].numel() <= _MOST_ELEMENTS:
            build = [f"model = {whole}.get_submodule({path!r})"]
            # A stage keeps its first block, and the layers that lead from the stage before it.
            inner = [other[len(path) :] for other in blocks if other.startswith(f"{path}.")]
            lists = [other[1:-2] for other in inner if other.endswith(".1")]
            build += [f"del model.get_submodule({owner!r})[1:]" for owner in reversed(lists)]
            is_image = args[0].dim() == 4
            yield ModelBlock(library.__name__, "\n".join(build), arguments, len(args), is_image)


def _is_a_block(path: str, module: Any) -> bool:
    """Says whether a module is one of a numbered row, and has several layers."""
    layers = sum(bool(list(one.parameters(recurse=False))) for one in module.modules())
    return path[-1:].isdigit() and layers > 2


def _calls_of(paths: list[str], model: Any) -> list[tuple[str, Any, Any]]:
    """Runs a model, and returns the path and the arguments of each call of these modules."""
    calls: list[tuple[str, Any, Any]] = []
    for path in paths:
        model.get_submodule(path).register_forward_pre_hook(
            lambda _, args, kwargs, path=path: calls.append((path, args, kwargs)), with_kwargs=True
        )
    size = getattr(model, "default_cfg", {}).get("input_size", (3, 224, 224))
    with torch.no_grad():
        model(torch.randn(1, *size))
    return [call for call in calls if call[1] and isinstance(call[1][0], torch.Tensor)]


def _made(value: Any, is_batched: bool) -> str:
    """Returns an expression for a value like this one, or "" if there is none."""
    if isinstance(value, torch.Tensor) and value.is_floating_point():
        sizes = list(map(str, value.shape))
        if is_batched:
            sizes[0] = "batch" if sizes[0] == "1" else f"{sizes[0]} * batch"
        return f"torch.randn(({', '.join(sizes)},))"
    is_plain = all(isinstance(leaf, int | float | str | None) for leaf in tree_leaves(value))
    return repr(value) if is_plain else ""


def _is_small(library: Any, build: str, most_tensors: float = math.inf) -> bool:
    names = {library.__name__: library}
    with suppress(Exception), torch.device("meta"):
        exec(build, names)
        sizes = [weight.numel() for weight in names["model"].parameters()]
        return sum(sizes) <= _MOST_WEIGHTS and len(sizes) <= most_tensors
    return False


class _OperatorCounter(Mode):
    count = 0

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        self.count += 1
        return op(*args, **(kwargs or {}))


def _runs_briefly(block: ModelBlock) -> bool:
    names = {"torch": torch, block.library: importlib.import_module(block.library), "batch": 2}
    with suppress(Exception):
        exec(block.build, names)
        exec("\n".join(block.preparation("cpu")), names)
        with _OperatorCounter() as operators:
            output = eval(f"model({block.passed})", names)
        return output is not None and operators.count <= _MOST_OPERATORS
    return False
