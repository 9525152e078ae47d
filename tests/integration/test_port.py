import ast
import subprocess
import sys
from itertools import groupby

import pytest

from relapse.source import syntax
from relapse.workflows import suite
from relapse.workflows.port.porting import ported
from support.suites import Suite

OFF_BY = '''"""A made-up bug.

https://example.org/issues/1001
"""
import torch

def run(compile, device="cpu", *, error=0):
    # It stays with the line below.
    backend = lambda graph, _: lambda x: [graph(x)[0] + error]
    return compile(lambda x: x + 1, backend=backend)(torch.ones(2, device=device))

if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
'''


def test_a_ported_test_fails_under_pytorchs_harness_just_where_its_form_does(
    relapse, tmp_path, monkeypatch
):
    pytest.importorskip("expecttest")  # torch.testing._internal needs it
    monkeypatch.delenv("CI", raising=False)  # or it takes this for PyTorch's CI, and writes XML
    made = Suite(tmp_path)
    number = made.add("off", source=OFF_BY)
    (module,) = suite.modules(tmp_path)
    module.write_text(module.read_text() + "test_wrong = test_it.but(arguments={'error': 1})\n")
    text = relapse("port", number).stdout
    assert "# It stays with" in text and "self.assertEqual(" in text
    (tmp_path / "ported.py").write_text(text)
    said = subprocess.run([sys.executable, "ported.py"], cwd=tmp_path, capture_output=True).stderr
    assert b"FAIL: test_off_wrong_cpu" in said and b"Ran 2 tests" in said and b"=1)" in said


def test_every_case_ports_to_python_that_names_all_it_uses(monkeypatch):
    monkeypatch.setattr("relapse.workflows.port.porting.formatted", lambda text: text)
    for repro, forms in groupby(suite.load(suite.bundled_root()), lambda case: case.repro):
        tree = ast.parse(ported(list(forms)))
        assert syntax.unbound(tree) <= syntax.unbound(ast.parse(repro.read_bytes())), repro


def test_a_script_is_not_ported(relapse, tmp_path):
    (tmp_path / "bug.py").write_text("import torch\n")
    done = relapse("port", "bug.py")
    assert (done.returncode, "relapse add" in done.stderr) == (128, True)
