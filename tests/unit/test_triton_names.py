import sys

import pytest

from relapse.process.child import describe


@pytest.mark.parametrize(
    "name", ["triton_rocm", "triton_xpu", "pytorch_triton_rocm", "pytorch_triton_xpu"]
)
def test_tritons_commit_is_found_under_each_of_its_names(tmp_path, monkeypatch, name):
    (info := tmp_path / f"{name}-3.7.0+git1234567.dist-info").mkdir()
    (info / "METADATA").write_text(f"Name: {name}\nVersion: 3.7.0+git1234567\n")
    (tmp_path / "triton.py").write_text("__version__ = '3.7.0'")
    with monkeypatch.context() as patched:
        patched.setattr(
            sys, "path", [str(tmp_path), *(p for p in sys.path if "-packages" not in p)]
        )
        patched.delitem(sys.modules, "triton", raising=False)
        assert describe._triton() == "3.7.0+git1234567"
