"""The one writer of scripts, and the one vocabulary of operators."""

import ast
import operator
import subprocess
import sys

import pytest
import torch

from relapse.source import operators, syntax, tensors, writer

# It stands in for torch, and reads the variable once, as it is imported.
READER = "import os\nSEEN = os.environ.get('TORCHINDUCTOR_PLANTED')\n"
ODD = """it's "é" \\n"""


def test_a_script_has_its_parts_in_order_and_runs():
    text = writer.script(
        docstring='A "quoted" \\N title.',
        config={"torch.planted": float("inf")},
        imports=["import types", "torch = types.SimpleNamespace()"],
        definitions=[writer.function("f", ["x"], ["return x, torch.planted"])],
        body=["found = [f(1)]"],
        main=["found.append(f(2))"],
    )
    for name, calls in (("__main__", 2), ("imported", 1)):
        exec(text, names := {"__name__": name})
        assert names["found"] == [(1, float("inf")), (2, float("inf"))][:calls]
    assert names["__doc__"] == "A 'quoted' \\N title."


@pytest.mark.parametrize(
    "opening",
    [
        "",
        "#!/usr/bin/env python\n# A comment.\n",
        '"""A docstring\nof two lines."""\n',
        '"""A docstring."""\nfrom __future__ import annotations\n',
    ],
)
def test_variables_are_set_before_the_first_import(tmp_path, opening):
    (tmp_path / "reader.py").write_text(READER)
    source = f"{opening}import reader  # kept\nassert reader.SEEN == {ODD!r}\n"
    text = writer.with_environment(source, {"TORCHINDUCTOR_PLANTED": ODD})
    assert text.startswith(opening) and "# kept" in text
    (tmp_path / "script.py").write_text(text, encoding="utf-8")
    subprocess.run([sys.executable, tmp_path / "script.py"], check=True)


def test_a_new_script_sets_its_variables_before_torch_is_imported():
    lines = writer.script(environment={"A": "1"}, body=["pass"]).split("\n")
    assert [*filter(None, lines)] == ["import os", "os.environ['A'] = '1'", "import torch", "pass"]


@pytest.mark.parametrize(
    "modes",
    [
        (),
        ("torch.no_grad()",),
        ("torch.inference_mode()",),
        ("torch.inference_mode()", "torch.autocast('cpu', dtype=torch.bfloat16)"),
    ],
)
def test_the_modes_in_force_are_spelled_as_they_were_entered(modes):
    exec(writer.within(modes, "seen = writer.modes_in_force(torch)"), globals(), found := {})
    assert found["seen"] == modes


def test_the_export_wrapper_passes_keyword_arguments_on():
    exec(writer.script(definitions=[writer.export_wrapper()]), names := {})
    exported = names["exported"](lambda x, *, by: x * by, dynamic=True)
    assert exported(torch.ones(2), by=torch.full((2,), 3.0)).tolist() == [3, 3]


@pytest.mark.parametrize(
    "tensor",
    [
        torch.tensor([1.0, 2.0]),
        torch.tensor(3),
        torch.tensor([[True], [False]]),
        torch.arange(24).view(2, 3, 4).to(torch.bfloat16).permute(2, 0, 1),
        torch.tensor([1 + 2j]),
    ],
)
def test_a_tensor_is_written_exactly_or_as_one_like_it(tensor):
    torch.testing.assert_close(eval(tensors.exactly(tensor)), tensor, rtol=0, atol=0)
    like = eval(tensors.like(tensor, requires_grad=False))
    assert (like.shape, like.stride(), like.dtype) == (tensor.shape, tensor.stride(), tensor.dtype)


@pytest.mark.parametrize(
    ("source", "others", "usual", "writes"),
    [
        ("a & b", [operator.and_, torch.Tensor.__and__, torch.bitwise_and], "bitwise_and", False),
        ("~a", [operator.invert, torch.ops.aten.bitwise_not.default], "bitwise_not", False),
        ("a += b", [operator.iadd, torch.Tensor.__iadd__, torch.ops.aten.add_.Tensor], "add", True),
        ("a / b", [operator.truediv, torch.true_divide], "div", False),
        ("a[0]", [operator.getitem, torch.Tensor.__getitem__], "indexing", False),
        ("a[0] = b", [operator.setitem, torch.Tensor.__setitem__], "assignment by index", True),
        ("a.mT", ["permute", torch.ops.aten.t.default], "transpose", False),
        ("a.index_add(0, i, b)", [torch.index_add], "index_add", False),
    ],
)
def test_an_operator_has_one_usual_name_in_source_in_a_graph_and_as_it_runs(
    source, others, usual, writes
):
    (node,) = syntax.statements(source)
    node = node.value if isinstance(node, ast.Expr) else node
    names = [operators.name_in_source(node), *map(operators.spelled_name, others)]
    assert {(operators.usual_name(n), operators.writes(n)) for n in names} == {(usual, writes)}


@pytest.mark.parametrize(
    ("source", "half"),
    [
        ("x.half()", True),
        ("from torch import bfloat16", True),
        ("getattr(torch, 'float16')", True),
        ("with torch.amp.autocast('cpu'): pass", True),
        ("half = float16_is_off = 1", False),
        ("print('this is not in float16')", False),
    ],
)
def test_half_precision_is_read_from_the_syntax(source, half):
    assert syntax.mentions_half_precision(ast.parse(source)) is half


def test_parameters_are_paired_with_their_defaults_in_order():
    (function,) = syntax.statements("def f(a, b=1, /, c=2, *rest, d, e=3): pass")
    pairs = syntax.defaults_of(function.args).items()
    assert [(name.arg, default.value) for name, default in pairs] == [("b", 1), ("c", 2), ("e", 3)]
