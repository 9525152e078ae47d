"""What neither actionlint nor zizmor checks of the workflows."""

import os
import re
import subprocess
import textwrap
from pathlib import Path
from types import SimpleNamespace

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


@pytest.mark.parametrize("name", ["bisect.yml", "verify.yml"])
def test_a_strangers_code_gets_no_token_and_no_lasting_cache_folder(name):
    text = (WORKFLOWS / name).read_text()
    assert not re.search(r"github\.token|secrets\.|_TOKEN", text)
    assert "RELAPSE_CACHE: ${{ runner.temp }}/" in text


@pytest.mark.parametrize("name", ["bisect.yml", "verify.yml"])
@pytest.mark.parametrize("own", ["", "nightly", "disposable"])
@pytest.mark.parametrize("flavour", ["", "cpu", "cu132"])
def test_a_strangers_code_never_runs_on_the_nightlys_runner(name, own, flavour):
    (chosen,) = re.findall(r"runs-on: (.*)", (WORKFLOWS / name).read_text())
    if expression := re.fullmatch(r"\$\{\{(.*)\}\}", chosen):
        names = {
            "inputs": SimpleNamespace(variant=flavour),
            "vars": SimpleNamespace(GPU_RUNNER="nightly", BISECT_GPU_RUNNER=own),
        }
        chosen = eval(expression[1].replace("&&", "and").replace("||", "or"), names)
    on_its_gpu = (name, own, flavour) == ("bisect.yml", "disposable", "cu132")
    assert chosen == ("disposable" if on_its_gpu else "ubuntu-latest")


@pytest.mark.parametrize(("made_in", "published_in"), [(2, 2), (2, 3)])
def test_a_night_that_is_run_again_deploys_the_one_page_that_it_made_last(made_in, published_in):
    text = (WORKFLOWS / "nightly.yml").read_text()

    def setting(after, name, attempt, default="github-pages"):
        found = re.search(rf"{after}.*\n(?: {{6,}}\w.*\n)*? +{name}: (.*)", text)
        return found[1].replace("${{ github.run_attempt }}", str(attempt)) if found else default

    uploaded = [setting("upload-pages-artifact@", "name", attempt) for attempt in (1, made_in)]
    deployed = setting("deploy-pages@", "artifact_name", published_in).replace(
        "${{ needs.page.outputs.artifact }}", setting("outputs:", "artifact", made_in)
    )
    assert [name == deployed for name in uploaded] == [False, True]
