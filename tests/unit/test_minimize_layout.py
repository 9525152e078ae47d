import ast
from pathlib import Path

import pytest

from relapse.source.layout import formatted

SCRIPTS = sorted((Path(__file__).parents[2] / "benchmarks" / "scripts").glob("*.py"))


def test_imports_are_sorted_and_an_unused_one_stays():
    source = "from relapse import Hang\nimport torch\nimport os\nx = 'é'"
    assert formatted(source) == 'import os\n\nimport torch\n\nfrom relapse import Hang\n\nx = "é"\n'


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.stem)
def test_layout_changes_no_meaning(script):
    def meaning(source):
        return sorted(ast.dump(statement) for statement in ast.parse(source).body)

    assert meaning(formatted(script.read_text())) == meaning(script.read_text())
