"""A Llama in bfloat16 that is compiled layer by layer, and trained for four steps with AdamW."""

import argparse
from pathlib import Path

import faults
import torch
from transformers import AutoModelForCausalLM, LlamaConfig

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--layers", type=int, default=16)
parser.add_argument("--width", type=int, default=2048)
parser.add_argument("--sequences", type=int, default=2)
parser.add_argument("--length", type=int, default=2048)
parser.add_argument("--device", default="cuda")
parser.add_argument("--whole", action="store_true", help="compile it as one graph")
parser.add_argument("--fault", nargs=3, metavar=("KIND", "SIDE", "POSITION"))
parser.add_argument("--peaks", help="gets the most GPU memory that was reserved, after each step")
given = parser.parse_args()

if given.fault:
    faults.plant(given.fault[0], given.fault[1], float(given.fault[2]), None)
torch.manual_seed(0)
config = LlamaConfig(
    num_hidden_layers=given.layers,
    hidden_size=given.width,
    intermediate_size=4 * given.width,
    num_attention_heads=given.width // 64,
    num_key_value_heads=given.width // 256,
    vocab_size=32_000,
    use_cache=False,
)
with torch.device(given.device):
    model = AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).train()
for part in [model] if given.whole else model.model.layers:
    part.compile()
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)

for _ in range(4):
    tokens = torch.randint(config.vocab_size, (given.sequences, given.length), device=given.device)
    loss = model(input_ids=tokens, labels=tokens).loss
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    if given.peaks:
        with Path(given.peaks).open("a") as peaks:
            print(torch.cuda.max_memory_reserved(), file=peaks)
print(f"{model.num_parameters() / 1e9:.2f} billion weights; the last loss is {loss.item():.4f}")
