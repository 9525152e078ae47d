import ast
import subprocess
import sys
from pathlib import Path

import pytest

from relapse.workflows.minimize.layout import formatted
from support.properties import given, st

ROOT = Path(__file__).parents[2]
LONG = "a_rather_long_name_for_a_tensor"

SAMPLES = [
    "import torch, os\nfrom torch import nn\nimport math\nx = 1",
    "def f(x):\n  def g(): return (x, 'it\\'s', 'say \"a\"', f'{x}')\n  return g",
    "x = 1\nclass A:\n  k = 1\n  @staticmethod\n  def m(): pass",
    "(a, b) = (x ** 2, f(x) ** 2)\nfor (i, j) in y: z = sum((k for k in y))",
    "y = x[i + 1:], x[:n - 1], x[a.b:c], x[1:-1], (lambda: 1e20)",
    f"result = torch.nn.functional.linear({LONG}, {LONG}, bias=None)",
    f"result = function({LONG}, {LONG}, {LONG}, {LONG})",
    f"result = [{LONG}, {LONG}, {LONG}]",
    f"result = {{'a': {LONG}, 'b': f({LONG}, lambda x, y: {LONG}, {LONG})}}",
    f"result = {LONG} + {LONG} * 2 + {LONG}",
    f"def f():\n  return compile({LONG}, backend='eager')({LONG}, torch.randn(2, 3))",
]


@pytest.mark.parametrize("source", SAMPLES)
def test_ruff_has_nothing_to_reformat(source):
    ours = formatted(source)
    ruff = [sys.executable, "-m", "ruff", "format", "--isolated", "--line-length=100", "-"]
    assert subprocess.run(ruff, input=ours, capture_output=True, text=True).stdout == ours


@pytest.mark.parametrize("script", sorted((ROOT / "benchmarks" / "scripts").glob("*.py")))
def test_layout_changes_no_meaning(script):
    def meaning(source):
        return sorted(ast.dump(statement) for statement in ast.parse(source).body)

    assert meaning(formatted(script.read_text())) == meaning(script.read_text())


@given(st.text(st.sampled_from("a'\"\\\n{é\x1b"), max_size=6))
def test_any_string_keeps_its_value(text):
    assert ast.literal_eval(formatted(f"[{text!r}]")) == [text]
