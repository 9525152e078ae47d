import pytest

from relapse.source.private_names import private_names

INDUCTOR = "torch._inductor.config"


def names(body, above=""):
    source = f"import torch\n{above}\ndef run(compile):\n    {body}\n"
    return private_names(source.encode(), "run")


@pytest.mark.parametrize(
    ("above", "body", "name"),
    [
        ("", "torch.cuda._sleep(1)", "torch.cuda._sleep"),
        ("", "torch.ops.aten._new.default()", "torch.ops.aten._new.default"),
        ("from torch._a import b", "pass", "torch._a.b"),
        ("import torch._a as a", "a.b()", "torch._a.b"),
        ("def helper(): torch._a()", "helper()", "torch._a"),
        ("", "torch.compiler.config.a = 1", "torch.compiler.config.a"),
        ("", f"c = {INDUCTOR}; c.test_configs.a = 1", f"{INDUCTOR}.test_configs.a"),
        ("from torch._dynamo import config", "config.patch(a=1)", "torch._dynamo.config.a"),
        ("", f"{INDUCTOR}.patch('triton.a', 1)", f"{INDUCTOR}.triton.a"),
        ("A = {'a': 1}", f"{INDUCTOR}.patch(**A)", f"{INDUCTOR}.a"),
        ("", "compile(f, options={'test_configs.a': 1})", f"{INDUCTOR}.test_configs.a"),
        ("A = dict(a=1)", "compile(f, options={**A} if x else {})", f"{INDUCTOR}.a"),
        ("", "o = {}; o = o | {'a-b': 1}; compile(f, options=o)", f"{INDUCTOR}.a_b"),
        ("", "o = {}; o['a'] = 1; package(f, inductor_configs=o)", f"{INDUCTOR}.a"),
    ],
)
def test_a_private_name_or_config_key_is_found_however_it_is_spelled(above, body, name):
    assert name in names(body, above)


@pytest.mark.parametrize(
    ("above", "body"),
    [
        ("", "torch.nn.functional.relu(torch.__version__)"),
        ("", "torch.ops.demo._own(x)._asdict()"),
        ("", "flex(q, kernel_options={'BLOCK_M': 64})"),
        ("", "compile(f, backend=own, options={'a': 1})"),
        ("def another_form(): torch._a()", "pass"),
        ("if __name__ == '__main__': torch._a()", "pass"),
        ("try: from torch._a import b\nexcept ImportError: b = None", "b()"),
        ("", "torch._a() if hasattr(torch, '_a') else None"),
    ],
)
def test_what_is_public_unused_or_allowed_for_is_no_need(above, body):
    assert names(body, above) == []
