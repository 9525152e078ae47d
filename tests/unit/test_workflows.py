"""What neither actionlint nor zizmor checks of the workflows."""

import os
import re
import subprocess
import textwrap
from pathlib import Path

import pytest

WORKFLOWS = Path(__file__).parents[2] / ".github" / "workflows"


@pytest.mark.parametrize("name", ["bisect.yml", "verify.yml"])
def test_a_strangers_code_cannot_reach_the_cache(name):
    assert re.findall(r"^ *cache-mode:.*", (WORKFLOWS / name).read_text(), re.M) == [
        "cache-mode: none"
    ]


@pytest.mark.parametrize(("hunt", "job"), [(0, 0), (1, 0), (125, 125), (128, 128)])
def test_a_hunt_fails_its_job_only_when_it_could_not_search(tmp_path, hunt, job):
    steps = re.findall(r"run: \|\n((?: {10}.*\n)+)", (WORKFLOWS / "nightly.yml").read_text())
    (script,) = (textwrap.dedent(step) for step in steps if "relapse hunt" in step)
    env = {**os.environ, "GITHUB_STEP_SUMMARY": str(tmp_path / "summary")}
    done = subprocess.run(["bash", "-ec", f"relapse() {{ return {hunt}; }}\n{script}"], env=env)
    assert done.returncode == job
