import ast
from pathlib import Path

import pytest

from relapse.source.layout import count_lines, fitted, formatted

SCRIPTS = sorted((Path(__file__).parents[2] / "benchmarks" / "scripts").glob("*.py"))


def test_imports_are_sorted_and_an_unused_one_stays():
    source = "from relapse import Hang\nimport torch\nimport os\nx = 'é'"
    assert formatted(source) == 'import os\n\nimport torch\n\nfrom relapse import Hang\n\nx = "é"\n'


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.stem)
def test_layout_changes_no_meaning(script):
    def meaning(source):
        return sorted(ast.dump(statement) for statement in ast.parse(source).body)

    assert meaning(formatted(script.read_text())) == meaning(script.read_text())


LONG = f"def f(x):\n    y = {list(range(40))}\n    if x:\n        return y\nz = f(1)\nprint(z)\n"


@pytest.mark.parametrize(("most", "lines"), [(99, 47), (46, 6), (5, 5), (4, 4)])
def test_a_script_is_laid_out_in_the_lines_that_it_may_have(most, lines):
    text = fitted(LONG, most)
    assert count_lines(text) == lines and ast.dump(ast.parse(text)) == ast.dump(ast.parse(LONG))


def test_a_script_that_cannot_be_so_short_is_not_laid_out():
    assert fitted(LONG, 3) is None
