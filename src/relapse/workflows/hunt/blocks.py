"""Describes a small block of a published model, and writes a script that runs it as people do."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import Enum

from relapse.source import writer

LIBRARIES = ("timm", "torchvision", "transformers")
# Many blocks start with a scale of zero or nearly so, which would hide all that comes before it.
_AS_IF_TRAINED = """
for weight in model.parameters():
    weight.data += 0.05 * torch.randn(weight.shape)
"""
# Eager updates running statistics a second time when it recomputes, and the compiler does not.
_NO_RUNNING_STATISTICS = """
for module in model.modules():
    if getattr(module, 'track_running_stats', False):
        module.track_running_stats = False
"""
# Around a whole language model, a checkpoint would hold a graph break, and nothing would compile.
_CHECKPOINTED_LAYERS = """
if model.supports_gradient_checkpointing:
    model.gradient_checkpointing_enable(gradient_checkpointing_kwargs={'use_reentrant': False})
"""
_BACKWARD = """
y = torch.utils._pytree.tree_leaves(output)[0].flatten().float()
(y * torch.arange(len(y), device=y.device).sin()).sum().backward()
"""


class Habit(str, Enum):
    """Names something that people do when they run a model. With none, it trains for two steps."""

    AUTOCAST = "autocast"
    CHANNELS_LAST = "channels_last"
    CHECKPOINTING = "checkpointing"
    SECOND_SHAPE = "a second shape"
    EVALUATION = "evaluation after training"
    INFERENCE = "inference"
    EXPORT = "export"


@dataclass(frozen=True)
class ModelBlock:
    """Says how to build a small part of a published model, and how to call it."""

    library: str
    build: str  # the statements that bind `model`
    arguments: Mapping[str, str]  # each name, with an expression that may use the variable `batch`
    positional: int = 0  # so many of them are passed by position
    takes_images: bool = False

    @property
    def passed(self) -> str:
        """Returns the arguments as a call has them."""
        names = enumerate(self.arguments)
        return ", ".join(name if at < self.positional else f"{name}={name}" for at, name in names)

    def preparation(self, device: str, habits: Collection[Habit] = ()) -> list[str]:
        """Returns the statements that make the arguments."""
        moved = "" if device == "cpu" else f".to({device!r})"
        lines = [
            f"{name} = {made}{moved if made.startswith('torch.') else ''}"
            for name, made in self.arguments.items()
        ]
        if Habit.CHANNELS_LAST in habits:
            lines[0] += ".to(memory_format=torch.channels_last)"
        if self.positional:
            lines[0] += ".requires_grad_()"
        return lines

    def script(self, device: str, habits: Collection[Habit]) -> str:
        """Returns a script that runs it. Gradients add up, since no step clears them."""
        body = [writer.seed(0), self.build, _AS_IF_TRAINED.strip()]
        if device != "cpu":
            body.append(f"model.to({device!r})")
        if Habit.CHANNELS_LAST in habits:
            body.append("model.to(memory_format=torch.channels_last)")
        modes = [f"torch.autocast({device!r}, torch.bfloat16)"] if Habit.AUTOCAST in habits else []
        call = f"output = compiled({self.passed})"
        trains = not {Habit.INFERENCE, Habit.EXPORT} & {*habits}
        evaluation = writer.within(["torch.no_grad()", *modes], call)
        step = self.preparation(device, habits)
        if Habit.EXPORT in habits:
            given = f"(lambda *args, **kwargs: (args, kwargs))({self.passed})"
            step += [f"compiled = torch.export.export(model, *{given}).module()"]
        elif Habit.CHECKPOINTING in habits and self.library == "transformers":
            body += [_CHECKPOINTED_LAYERS.strip(), "compiled = torch.compile(model)"]
        elif Habit.CHECKPOINTING in habits:
            kept = "torch.utils.checkpoint.checkpoint(model, *args, use_reentrant=False, **kwargs)"
            body += [_NO_RUNNING_STATISTICS.strip()]
            body += [f"compiled = torch.compile(lambda *args, **kwargs: {kept})"]
        else:
            body += ["compiled = torch.compile(model)"]
        step += [writer.within(modes, call), _BACKWARD.strip()] if trains else [evaluation]
        batches = (2,) if Habit.EXPORT in habits else (2, 3 if Habit.SECOND_SHAPE in habits else 2)
        body += [f"model.train({trains})", writer.block(f"for batch in {batches}", step)]
        body += ["model.eval()", evaluation] if Habit.EVALUATION in habits else []
        imports = [f"import {name}" for name in ("torch", "torch.utils.checkpoint", self.library)]
        return writer.script(imports=imports, body=body)
