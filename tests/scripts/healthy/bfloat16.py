import torch


@torch.compile
def head(x, weight):
    for _ in range(4):
        x = (x * 1.7 + 0.3).tanh() - x * 0.9
    logits = (x @ weight) * 0.37 + 5
    return logits.float().softmax(-1), logits.argmax(-1), (x - x.mean()).sum()


head(torch.randn(256, 64, dtype=torch.bfloat16), torch.randn(64, 50, dtype=torch.bfloat16))
