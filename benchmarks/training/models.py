"""Small but real architectures, each with dropout and a way to make a batch."""

import torch
from torch.nn.functional import cross_entropy

VOCABULARY, CLASSES = 1000, 10


def llama(width, depth):
    from transformers import LlamaConfig, LlamaForCausalLM

    sizes = {"hidden_size": width, "intermediate_size": 2 * width, "vocab_size": VOCABULARY}
    heads = {"num_attention_heads": 4, "num_key_value_heads": 2}
    config = LlamaConfig(**sizes, **heads, num_hidden_layers=depth, attention_dropout=0.1)
    config.use_cache = False
    return LlamaForCausalLM(config)


def float8(width, depth):
    from float8 import convert

    model = llama(width, depth)
    convert(model.model.layers)
    return model


def mixtral(width, depth):
    from transformers import MixtralConfig, MixtralForCausalLM

    sizes = {"hidden_size": width, "intermediate_size": width, "vocab_size": VOCABULARY}
    heads = {"num_attention_heads": 4, "num_key_value_heads": 2, "num_local_experts": 4}
    config = MixtralConfig(**sizes, **heads, num_hidden_layers=depth, attention_dropout=0.1)
    config.use_cache = False
    return MixtralForCausalLM(config)


def bert(width, depth):
    from transformers import BertConfig, BertForMaskedLM

    sizes = {"hidden_size": width, "intermediate_size": 4 * width, "vocab_size": VOCABULARY}
    return BertForMaskedLM(BertConfig(**sizes, num_attention_heads=4, num_hidden_layers=depth))


def distilgpt2(*_):
    from transformers import AutoModelForCausalLM

    return AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2", use_cache=False)


def vit(width, depth):
    from timm.models import VisionTransformer

    rates = {"drop_rate": 0.1, "proj_drop_rate": 0.1, "attn_drop_rate": 0.1}
    sizes = {"img_size": 32, "patch_size": 4, "embed_dim": width, "depth": depth, "num_heads": 4}
    return VisionTransformer(**sizes, **rates, num_classes=CLASSES)


def convnext(width, _):
    from timm.models import ConvNeXt

    sizes = {"depths": (1, 1, 1, 1), "dims": (width // 4, width // 2, width, width)}
    return ConvNeXt(
        **sizes, drop_rate=0.1, drop_path_rate=0.1, ls_init_value=0.1, num_classes=CLASSES
    )


def resnet(*_):
    from torchvision.models.resnet import BasicBlock, ResNet

    model = ResNet(BasicBlock, [1, 1, 1, 1], num_classes=CLASSES)
    model.fc = torch.nn.Sequential(torch.nn.Dropout(0.1), model.fc)
    return model


class Residual(torch.nn.Sequential):
    def forward(self, x):
        return x + super().forward(x)


def mlp(width, depth):
    """Five operators a block. It needs only torch, and its blocks share their kernels."""
    nn = torch.nn
    blocks = (
        Residual(nn.LayerNorm(width), nn.Linear(width, width), nn.GELU(), nn.Linear(width, width))
        for _ in range(depth)
    )
    head = nn.Flatten(), nn.Dropout(0.1), nn.Linear(3 * width, CLASSES)
    return nn.Sequential(nn.Flatten(2), nn.Linear(64 * 64, width), *blocks, *head)


LANGUAGE = {make.__name__: make for make in (llama, float8, mixtral, bert, distilgpt2)}
MODELS = LANGUAGE | {make.__name__: make for make in (vit, convnext, resnet, mlp)}


def loss_on_a_batch(name, model, size, device):
    if name in LANGUAGE:
        tokens = torch.randint(VOCABULARY, (size, 32), device=device)
        mask = torch.ones_like(tokens)
        mask[::2, -5:] = 0
        return model(input_ids=tokens, attention_mask=mask, labels=tokens).loss
    side = 32 if name == "vit" else 64
    images = torch.randn(size, 3, side, side, device=device)
    return cross_entropy(model(images), torch.randint(CLASSES, (size,), device=device))
