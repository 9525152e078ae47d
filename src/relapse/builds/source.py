"""This module says where one build of torch comes from."""

import sys
from dataclasses import dataclass

from relapse.model.text import plain

STABLE_INDEX = "https://download.pytorch.org/whl"
NIGHTLY_INDEX = f"{STABLE_INDEX}/nightly"
# What is built against one torch, and so must come from the index that it came from. The rest of
# what PyTorch's indexes list are old copies of ordinary packages.
COMPANIONS = (
    *("torch", "torchvision", "torchaudio", "torchcodec", "torchao", "torchcomms", "torchrec"),
    *("torchtext", "torchdata", "torchtune", "torchtitan", "torch-tensorrt", "executorch"),
    *("torchvision-extra-decoders", "fbgemm-gpu", "fbgemm-gpu-genai", "mslk", "xformers", "vllm"),
    *("flash-attn-3", "triton", "triton-rocm", "triton-xpu"),
    *("pytorch-triton", "pytorch-triton-rocm", "pytorch-triton-xpu"),
)


@dataclass(frozen=True, kw_only=True)
class Source:
    version: str  # as torch reports it, with the flavour where that is known
    wheel: str | None = None  # an address; without one, the indexes are asked for `version`
    index: str | None = None  # asked before the user's own
    stamp: str = ""  # changes when the same address or version may give other files

    @property
    def requirement(self) -> str:
        return f"torch @ {self.wheel}" if self.wheel else f"torch=={self.version}"


def say(message: str) -> None:
    print(plain(message), file=sys.stderr, flush=True)
