"""A small GPT-NeoX that accumulates gradients under autocast.

On 2.11.0 with CUDA, two biases of each layer get one `.grad` tensor.

python gpt_neox.py [LAYERS]
"""

import sys

import torch
from transformers import GPTNeoXConfig, GPTNeoXForCausalLM

layers = int(sys.argv[1]) if sys.argv[1:] else 2
sizes = {"hidden_size": 64, "intermediate_size": 128, "vocab_size": 256, "num_attention_heads": 4}
torch.manual_seed(0)
model = GPTNeoXForCausalLM(GPTNeoXConfig(**sizes, num_hidden_layers=layers, use_cache=False))
compiled = torch.compile(model.cuda().train())
for _ in range(2):
    tokens = torch.randint(256, (2, 16), device="cuda")
    with torch.autocast("cuda", torch.bfloat16):
        loss = compiled(input_ids=tokens, labels=tokens).loss
    loss.backward()
